package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code mvn package} makes. */
class ReleaseIT {
    private static final String VERSION = System.getProperty("callpipe.version");
    private static final String NAME = "callpipe-" + VERSION;

    @TempDir
    Path folder;

    private Shell.Result bash(String script) throws Exception {
        Process process = new ProcessBuilder(
                        "bash",
                        "-ec",
                        script,
                        "bash",
                        Shell.PROJECT.resolve("target/" + NAME).toString())
                .directory(folder.toFile())
                .redirectOutput(folder.resolve("stdout").toFile())
                .redirectError(folder.resolve("stderr").toFile())
                .start();
        return new Shell(folder, Map.of()).finish(process);
    }

    @Test
    void runsFromAFolderWithASpaceThroughALink() throws Exception {
        String home = "my tools/" + NAME;
        bash("mkdir 'my tools' bin; tar -xzf \"$1.tar.gz\" -C 'my tools'; ln -s '../%s/bin/callpipe' bin/"
                        .formatted(home))
                .exits(0);
        assertThat(bash("bin/callpipe call shop.quote --db demo --in '%s/examples/orders.csv'".formatted(home))
                        .exits(0)
                        .out())
                .contains("1001,1,CHAIR,4,80.10,320.40,true");
        assertThat(folder.resolve(home + "/lib/archive/classes.jsa")).exists();

        bash("bin/callpipe list --db jdbc:h2:mem:").exits(2).says("com.h2database:h2");
        Files.copy(
                Path.of(org.h2.Driver.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI()),
                folder.resolve(home + "/drivers/h2.jar"));
        bash("bin/callpipe script --db jdbc:h2:mem: --sql 'VALUES 1, 2' --counts read")
                .exits(0)
                .prints("read\n2\n");

        bash("set +e; . '%s/completion/callpipe.bash'; COMP_LINE='callpipe call --paral'; COMP_WORDS=($COMP_LINE); COMP_CWORD=2; _complete_callpipe; echo ${COMPREPLY[@]}"
                        .formatted(home))
                .prints("--parallel\n");
        assertThat(folder.resolve(home + "/licenses/THIRD-PARTY.txt"))
                .content()
                .contains("mariadb-java-client", "jaybird", "picocli")
                .doesNotContain("Unknown license", "junit", "spark");
    }

    @Test
    void theZipHasTheSameParts() throws IOException {
        try (ZipFile zip =
                new ZipFile(Shell.PROJECT.resolve("target/" + NAME + ".zip").toFile())) {
            assertThat(zip.stream()
                            .map(ZipEntry::getName)
                            .map(name -> name.replace(NAME + "/", "").replace("./", "")))
                    .contains(
                            "bin/callpipe",
                            "bin/callpipe.cmd",
                            "LICENSE",
                            "licenses/LGPL-2.1.txt",
                            "drivers/README.txt",
                            "examples/orders.csv",
                            "lib/callpipe-core-" + VERSION + ".jar")
                    .anyMatch(name -> name.matches("lib/ojdbc11.*jar"))
                    .anyMatch(name -> name.matches("licenses/ojdbc11.*/license.txt"))
                    .noneMatch(name -> name.matches("lib/.*(spark|testkit|junit|selenium|jcc).*"));
        }
    }

    @Test
    void theLibraryHasSourcesJavadocAndAModuleName() throws IOException {
        String jar =
                Shell.PROJECT.resolve("core/target/callpipe-core-" + VERSION).toString();
        try (JarFile classes = new JarFile(jar + ".jar");
                ZipFile sources = new ZipFile(jar + "-sources.jar");
                ZipFile javadoc = new ZipFile(jar + "-javadoc.jar")) {
            assertThat(classes.getManifest().getMainAttributes().getValue("Automatic-Module-Name"))
                    .isEqualTo("io.github.callpipe");
            assertThat(sources.getEntry("io/github/callpipe/Call.java")).isNotNull();
            assertThat(javadoc.stream().map(ZipEntry::getName))
                    .contains("io/github/callpipe/Call.html")
                    .noneMatch(name -> name.contains("internal"));
        }
    }
}
