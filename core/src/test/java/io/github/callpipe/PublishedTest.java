package io.github.callpipe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.github.callpipe.testkit.Api;
import io.github.callpipe.testkit.Dependencies;
import io.github.callpipe.testkit.Signatures;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a program that depends on callpipe-core can count on. */
class PublishedTest {
    @TempDir
    Path folder;

    @Test
    void theApiIsCompatibleWithTheRelease() throws IOException {
        assertThat(Api.current().breaksSince(Api.released(folder))).isEmpty();
    }

    @Test
    void aProgramCompiledForTheReleaseStillRuns() throws Exception {
        Api program = Api.compile(
                Path.of("src/test/java/io/github/callpipe/user/ReleasedProgram.java"),
                folder.resolve("program"),
                Api.released(folder.resolve("release")).classes().toString());
        Path printed = folder.resolve("printed");
        Path errors = folder.resolve("errors");
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        program.classes() + File.pathSeparator + System.getProperty("java.class.path"),
                        "io.github.callpipe.user.ReleasedProgram")
                .redirectError(errors.toFile())
                .redirectOutput(printed.toFile())
                .start();
        try {
            assertThat(process.waitFor()).as(() -> contentOf(errors.toFile())).isZero();
        } finally {
            process.destroyForcibly();
        }
        // As it printed with the release itself.
        assertThat(Files.readString(printed)).isEqualTo("""
                row: [12, 2, [n=2, sum=12]]
                by hand: [[{result=3}]]
                unnest: [[{n=4, result=4}, {n=4, result=5}]]
                second set: [[{n=1, s=second, total=9}]]
                nest: [[{n=1, a=[{i=1, minus=-1}], b=[{s=second}], total=9}]]
                fields: [[{n=2, minus=-1, total=null}, {n=2, minus=-2, total=null}, {n=2, minus=null, total=9}]]
                keep empty: [[{n=0, i=null, total=9}]]
                no result: [[{n=1, result=null}, {n=2, result=2}], [{n=1}]]
                zone: [[{result=2024-01-01T11:00Z}]]
                dry run: [[{result=0}]]
                output: [[{n=2}, {n=4}], 3, 45000]
                summary: [3, 2, 1, 1, true, true]
                checkpoint: [[{result=4}], true]
                start over: [[{result=6}]]
                failed: [false, false, 3, 3, 45000, 2]
                refused: [true, false, 0, 1, null, 0]
                cancelled: [true]
                aborted: [true]
                """);
    }

    @Test
    void noLoggingBindingComesWithIt() throws IOException {
        Dependencies brought = Dependencies.ofUsers();
        assertThat(brought.entries()).anyMatch(entry -> entry.toString().contains("jackson-core"));
        assertThat(brought.loggingBindings()).isEmpty();
    }

    private Api api(String name, String pack, String declaration) throws IOException {
        Path source = Files.createDirectories(folder.resolve(name)).resolve("A.java");
        Files.writeString(source, "package " + pack + "; import java.util.*; " + declaration);
        return Api.compile(source, folder.resolve(name + "-classes"), folder.toString());
    }

    /** The way of a release: compiled, written as signatures, and compiled again. */
    private Api asReleased(Api api) throws Exception {
        Path sources = folder.resolve("signatures");
        try (URLClassLoader loader = new URLClassLoader(
                new URL[] {api.classes().toUri().toURL()}, getClass().getClassLoader())) {
            Signatures.write(api.classes(), sources, loader);
        }
        return Api.compile(sources, folder.resolve("signature-classes"), folder.toString());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            public class A { public void gone() {} }            | public class A {}                                      | gone
            public class A { protected void f(int n) {} }       | public class A { protected void f(long n) {} }         | f(int)
            public class A { public void f() {} }               | public class A { void f() {} }                         | f()
            public class A { public int f() { return 0; } }     | public class A { public long f() { return 0; } }       | f()
            public class A { public void f() {} }               | public class A { public void f() throws Exception {} } | f()
            public class A { public void f(List<Long> n) {} }   | public class A { public void f(List<Byte> n) {} }      | f(
            public class A { public void f(String... n) {} }    | public class A { public void f(String[] n) {} }        | f(
            public class A { public static final int N = 1; }   | public class A {}                                      | int N
            public class A {}                                   | public final class A {}                                | FINAL
            public class A {}                                   | class A {}                                             | p.A
            public class A extends ArrayList<Long> {}           | public class A {}                                      | ArrayList
            public interface A { default void f() {} }          | public interface A { void f(); }                       | f()
            public class A { public enum B { X, Y } }           | public class A { public enum B { X } }                 | A$B Y
            public record A(int n) { public A() { this(1); } }  | public record A(int n) {}                              | A()
            """)
    void aBreakIsFound(String before, String after, String named) throws Exception {
        Api old = api("before", "p", before);
        Api released = asReleased(old);
        assertThat(old.breaksSince(released)).isEmpty();
        assertThat(api("after", "p", after).breaksSince(released)).contains(named);
    }

    @Test
    void additionsAndHiddenChangesAreNoBreaks() throws Exception {
        Api released = asReleased(api("before", "p", "public final class A { A(int n) {} void hidden() {} }"));
        assertThat(api("after", "p", "public final class A { A(long n) {} public void more() {} }")
                        .breaksSince(released))
                .isEmpty();
        assertThat(api("after-internal", "p.internal", "public class A {}")
                        .breaksSince(api("before-internal", "p.internal", "public class A { public int n; }")))
                .isEmpty();
    }

    @Test
    void theNextReleaseWouldMissNothing() throws Exception {
        Api next = asReleased(Api.current());
        assertThat(next.breaksSince(Api.current())).isEmpty();
        assertThat(Api.current().breaksSince(next)).isEmpty();
    }
}
