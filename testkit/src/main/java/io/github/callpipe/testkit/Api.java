package io.github.callpipe.testkit;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.output.OutputFilter;
import japicmp.output.stdout.StdoutOutputGenerator;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** The classes of a folder that lie outside the packages named internal. */
public record Api(Path classes) {
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    /** Of the module under test, as it is built now. */
    public static Api current() {
        return new Api(Path.of(System.getProperty("callpipe.build"), "classes"));
    }

    /** Of the module under test, as it was last released. */
    public static Api released(Path folder) throws IOException {
        return compile(Path.of("src/test/released-api"), folder, CLASS_PATH);
    }

    /** @param sources a file, or a folder of them */
    public static Api compile(Path sources, Path folder, String classPath) throws IOException {
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-cp", classPath, "-d", folder.toString()));
        try (Stream<Path> files = Files.walk(sources)) {
            files.map(Path::toString).filter(name -> name.endsWith(".java")).forEach(arguments::add);
        }
        ByteArrayOutputStream said = new ByteArrayOutputStream();
        if (ToolProvider.getSystemJavaCompiler().run(null, said, said, arguments.toArray(String[]::new)) != 0) {
            throw new AssertionError(sources + " does not compile:\n" + said.toString(StandardCharsets.UTF_8));
        }
        return new Api(folder);
    }

    /** What japicmp finds that would break a program written or compiled for the older one. Empty if nothing would. */
    public String breaksSince(Api older) throws IOException {
        JarArchiveComparatorOptions comparing = new JarArchiveComparatorOptions();
        comparing.setAccessModifier(AccessModifier.PROTECTED);
        comparing.setClassPathMode(JarArchiveComparatorOptions.ClassPathMode.TWO_SEPARATE_CLASSPATHS);
        comparing.setOldClassPath(older.classPath());
        comparing.setNewClassPath(classPath());
        List<JApiClass> broken =
                new ArrayList<>(new JarArchiveComparator(comparing).compare(older.archive(), archive()));
        Options printing = Options.newDefault();
        printing.setOutputOnlyModifications(true);
        printing.setAccessModifier(AccessModifier.PROTECTED);
        // Until this has dropped them, members that no user can reach count too.
        new OutputFilter(printing).filter(broken);
        broken.removeIf(type -> type.isBinaryCompatible() && type.isSourceCompatible());
        return broken.isEmpty() ? "" : new StdoutOutputGenerator(printing, broken).generate();
    }

    private List<String> classPath() {
        return List.of((classes + File.pathSeparator + CLASS_PATH).split(File.pathSeparator));
    }

    private JApiCmpArchive archive() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JarOutputStream jar = new JarOutputStream(bytes)) {
            for (String name : Signatures.outsideInternal(classes)) {
                jar.putNextEntry(new JarEntry(name));
                Files.copy(classes.resolve(name), jar);
            }
        }
        return new JApiCmpArchive(bytes.toByteArray(), "", classes.toString());
    }
}
