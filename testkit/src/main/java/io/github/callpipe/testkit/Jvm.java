package io.github.callpipe.testkit;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Starts Java on the product's class path. An archive of ready classes, made once for each build, shortens each start. */
public final class Jvm {
    private static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    /** The archive can cover only jars, and those jars must come first on the class path. */
    private static final List<String> CLASS_PATH = classPath().stream()
            .sorted(Comparator.comparing(entry -> !entry.endsWith(".jar")))
            .toList();

    private static final List<String> JARS =
            CLASS_PATH.stream().filter(entry -> entry.endsWith(".jar")).toList();

    private Jvm() {}

    /** The libraries of the tests are left out, since their indexes would take up the small heaps that some tests allow. */
    public static List<String> classPath() {
        try {
            return List.of(Files.readString(Path.of(System.getProperty("callpipe.build"), "runtime-classpath"))
                    .strip()
                    .split(File.pathSeparator, -1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Returns the start of the command, to which further options and the main class are appended.
     *
     * @param sample a main class and the arguments of a typical run, whose classes go into the archive
     */
    public static synchronized List<String> command(String... sample) throws IOException {
        Path folder = Files.createDirectories(Path.of(System.getProperty("callpipe.build"), "class-archive"));
        Path archive = folder.resolve("classes.jsa");
        Path stamp = folder.resolve("stamp");
        List<String> wanted = Stream.concat(Stream.of(JAVA), JARS.stream())
                .map(file -> file + " " + new File(file).lastModified())
                .toList();
        try (FileChannel lock = FileChannel.open(folder.resolve("lock"), CREATE, WRITE)) {
            lock.lock();
            if (!Files.exists(stamp) || !Files.readAllLines(stamp).equals(wanted)) {
                createArchive(archive, List.of(sample));
                Files.write(stamp, wanted);
            }
        }
        return List.of(
                JAVA,
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:TieredStopAtLevel=1",
                "-XX:SharedArchiveFile=" + archive,
                "-cp",
                String.join(File.pathSeparator, CLASS_PATH));
    }

    private static void createArchive(Path archive, List<String> sample) throws IOException {
        Path list = archive.resolveSibling("loaded");
        Path log = archive.resolveSibling("log");
        run(log, "-XX:DumpLoadedClassList=" + list, CLASS_PATH, sample);
        for (String jar : JARS) {
            if (new File(jar).getName().matches("(callpipe|postgresql|mariadb)-.*")) {
                try (ZipFile zip = new ZipFile(jar)) {
                    List<String> classes = zip.stream()
                            .map(ZipEntry::getName)
                            .filter(name -> name.endsWith(".class") && !name.startsWith("META-INF"))
                            .map(name -> name.substring(0, name.lastIndexOf('.')))
                            .toList();
                    Files.write(list, classes, APPEND);
                }
            }
        }
        run(log, "-Xshare:dump", JARS, List.of("-XX:SharedClassListFile=" + list, "-XX:SharedArchiveFile=" + archive));
    }

    private static void run(Path log, String option, List<String> classPath, List<String> rest) throws IOException {
        List<String> command = new ArrayList<>(
                List.of(JAVA, "-XX:TieredStopAtLevel=1", option, "-cp", String.join(File.pathSeparator, classPath)));
        command.addAll(rest);
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException("the archive of classes was not made:\n" + Files.readString(log));
        }
    }
}
