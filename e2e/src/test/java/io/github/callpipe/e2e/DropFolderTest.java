package io.github.callpipe.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.internal.files.DropFileSnapshot;
import io.github.callpipe.internal.formats.FileFormat;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What senders do to a drop folder. */
class DropFolderTest {
    private static final String LOAD = "call put --in ~/inbox --out ~/out.csv";
    private static final String NIGHTLY = LOAD + " --checkpoint night";
    private static final String TIDY = LOAD + " --archive ~/done --quarantine ~/faulty";

    @TempDir
    Path folder;

    private Database database;
    private Shell shell;

    @BeforeEach
    void begin() {
        database = Shell.puts(Engine.POSTGRESQL);
        shell = Shell.on(folder, database.url());
    }

    private void assertBooked(int... numbers) {
        assertThat(database.rows("SELECT n FROM t ORDER BY n"))
                .map(Integer::valueOf)
                .containsExactlyElementsOf(IntStream.of(numbers).boxed().toList());
    }

    private List<String> files(String name) throws IOException {
        try (Stream<Path> files = Files.list(folder.resolve(name))) {
            return files.map(file -> file.getFileName().toString()).sorted().toList();
        }
    }

    private void age(String name, int seconds) throws IOException {
        Files.setLastModifiedTime(
                folder.resolve(name), FileTime.from(Instant.now().minusSeconds(seconds)));
    }

    @Test
    void uploadsChecksumsAndMarkersAreSkipped() {
        List.of(
                        "a.csv.filepart",
                        "a.csv.CRDOWNLOAD",
                        "a.csv.partial",
                        "a.csv._COPYING_",
                        "a.csv.md5",
                        "a.sha256",
                        "a.done",
                        "_SUCCESS",
                        "a.csv~")
                .forEach(name -> shell.write("inbox/" + name, "n\n7\n"));
        shell.write("inbox/a.csv", "n\n1\n").run(NIGHTLY).exits(0);
        shell.run("call put --in '~/inbox/*.done'").exits(0);
        assertBooked(1, 7);
    }

    @Test
    void aYoungFileIsLeftForTheNextRun() throws IOException {
        shell.write("inbox/a.csv", "n\n1\n").write("inbox/b.csv", "n\n2\n");
        age("inbox/a.csv", 700);
        shell.run(NIGHTLY + " --min-age 600").exits(0).says("b.csv is younger");
        assertBooked(1);
    }

    @Test
    void halfALastLineIsWaitedFor() throws Exception {
        shell.write("inbox/a.csv", "n\n1\n12").write("inbox/b.csv", "n\n3");
        age("inbox/b.csv", 29);
        Process run = shell.start(NIGHTLY);
        Shell.await("the run waits", () -> shell.read("stderr").contains("a.csv ends in the middle of a line"));
        Files.writeString(folder.resolve("inbox/a.csv"), "51\n", StandardOpenOption.APPEND);
        age("inbox/a.csv", 29);
        shell.finish(run).exits(0);
        assertBooked(1, 3, 1251);
    }

    @Test
    void aFileThatIsSentAgainIsRefusedHoweverItIsSaved() throws IOException {
        shell.write("inbox/mon.csv", "n,note\n1,a\n2,b\n").run(NIGHTLY).exits(0);
        Files.delete(folder.resolve("inbox/mon.csv"));
        try (OutputStream packed = new GZIPOutputStream(Files.newOutputStream(folder.resolve("inbox/again.csv.gz")))) {
            packed.write("Note;N\r\na;1\r\nb;2\r\nc;3\r\n".getBytes(UTF_8));
        }
        shell.run(NIGHTLY).exits(2).says("again.csv.gz begins with the 2 rows of mon.csv", "--allow-duplicates");
        assertBooked(1, 2);
        shell.run(NIGHTLY + " --allow-duplicates").exits(0);
        shell.write("inbox/tue.csv", "n,note\n1,a\n4,d\n").run(NIGHTLY).exits(0);
        assertBooked(1, 1, 1, 2, 2, 3, 4);
    }

    @ParameterizedTest
    @ValueSource(strings = {LOAD, NIGHTLY})
    void twoCopiesThatArriveTogetherAreRefusedToo(String line) {
        shell.write("inbox/mon.csv", "n\n1\n").write("inbox/mon (1).csv", "n\n1\n");
        shell.run(line).exits(2).says("mon (1).csv has the same 1 row as mon.csv");
        assertBooked();
    }

    @Test
    void theArchiveTakesWhatIsDoneAndANameMayComeAgain() throws IOException {
        String line = TIDY + " --rejects ~/bad.csv";
        shell.write("inbox/day.csv", "n\n1\n2\n").run(line + " --dry-run").exits(0);
        assertThat(files("inbox")).containsExactly("day.csv");
        shell.run(line).exits(0);
        shell.write("inbox/day.csv", "n\n1\n2\n3\n").run(line).exits(0);
        shell.write("inbox/day.csv", "n\n4\n100\n").run(line).exits(3);
        shell.write("inbox/day.csv", "n\n4\n5\n").run(line + " --retry-rejects").exits(0);
        assertThat(files("inbox")).isEmpty();
        assertThat(files("done")).containsExactly("day-2.csv", "day-3.csv", "day-4.csv", "day.csv");
        for (String old : List.of("n\n1\n2\n3\n", "n\n9\n5\n")) {
            shell.write("inbox/day.csv", old).run(line).exits(3).says("1 file quarantined");
        }
        assertBooked(1, 2, 3, 4, 5);
    }

    @Test
    void aRunThatFailsArchivesTheFilesBeforeTheFailure() throws IOException {
        shell.write("inbox/a.csv", "n\n1\n")
                .write("inbox/b.csv", "n\n2\n100\n")
                .write("inbox/c.csv", "n\n4\n")
                .run(TIDY)
                .exits(1);
        assertThat(files("inbox")).containsExactly("b.csv", "c.csv");
        shell.write("inbox/b.csv", "n\n2\n3\n").run(TIDY).exits(0);
        assertThat(files("done")).containsExactly("a.csv", "b.csv", "c.csv");
        assertBooked(1, 2, 3, 4);
    }

    @Test
    void theQuarantineTakesEachFaultyFileWithItsReason() throws IOException {
        String line = NIGHTLY + " --quarantine ~/faulty";
        shell.write("inbox/a.csv", "n\n1\n")
                .write("inbox/changed.csv", "n\n2\n")
                .run(line)
                .exits(0);
        shell.write("inbox/changed.csv", "n\n22\n")
                .write("inbox/copy.csv", "n\n1\n")
                .write("inbox/good.csv", "n\n3\n")
                .write("inbox/lacking.csv", "m\n5\n")
                .write("inbox/no.xlsx", "n\n6\n")
                .write("inbox/quote.csv", "n\n" + "7\n".repeat(50_000) + "\"8\n")
                .write("inbox/wider.csv", "n,note\n9,x\n");
        age("inbox/no.xlsx", 60);
        shell.run(NIGHTLY).exits(2);
        shell.run(line).exits(3).says("6 files quarantined");
        assertThat(files("inbox")).containsExactly("a.csv", "good.csv");
        Map.of(
                        "changed.csv",
                        "have changed",
                        "copy.csv",
                        "as a.csv",
                        "lacking.csv",
                        "no field n",
                        "no.xlsx",
                        "not an xlsx workbook",
                        "quote.csv",
                        "never closed",
                        "wider.csv",
                        "new field note")
                .forEach((file, reason) ->
                        assertThat(shell.read("faulty/" + file + ".reason.txt")).contains(file, reason));
        assertBooked(1, 2, 3);
        assertThat(shell.read("out.csv")).isEqualTo("n,twice\n1,2\n2,4\n3,6\n");
    }

    @Test
    void aLoneFileIsAtFaultOnlyOnceTheJobHasRun() throws IOException {
        shell.write("inbox/a.csv", "m\n1\n").run(TIDY).exits(2);
        shell.write("inbox/a.csv", "n\n1\n").run(TIDY).exits(0);
        shell.write("inbox/b.csv", "m\n2\n").run(TIDY).exits(3);
        shell.write("inbox/c.csv", "n\n3\n").run(TIDY + " --encoding nonsense").exits(2);
        assertThat(files("faulty")).containsExactly("b.csv", "b.csv.reason.txt");
    }

    @Test
    void aTargetThatWouldBeReadAgainIsRefused() {
        shell.write("inbox/a.csv", "n\n1\n");
        shell.run(LOAD + " --archive ~/inbox").exits(2).says("among the folders");
        shell.run("call put --in '~/inbox/**/*.csv' --quarantine ~/inbox/faulty")
                .exits(2)
                .says("among the folders");
        shell.run("call put --in ~/inbox/a.csv --archive ~/done").exits(2).says("needs a folder");
        shell.run(TIDY + " --once-per n --limit 1").exits(2).says("whole files");
        shell.run(LOAD + " --archive ~/inbox/done").exits(0);
        assertBooked(1);
    }

    @Test
    void aFileThatBringsAnOptionalFieldIsTheOneAtFault() throws IOException {
        database.run("CREATE PROCEDURE noted(n int, note text DEFAULT '') LANGUAGE sql AS 'INSERT INTO t VALUES (n)'");
        shell.write("job.yaml", "{steps: [{call: noted}], hooks: {after-open: CREATE TEMP TABLE own (n int)}}");
        String line = "run ~/job.yaml --in ~/inbox --checkpoint night --quarantine ~/faulty";
        shell.write("inbox/a.csv", "n\n1\n").run(line).exits(0);
        shell.write("inbox/b.csv", "n\n2\n")
                .write("inbox/c.csv", "n,note\n3,x\n")
                .run(line)
                .exits(3);
        assertThat(files("inbox")).containsExactly("a.csv", "b.csv");
        assertBooked(1, 2);
    }

    @Test
    void aFileThatIsReplacedDuringTheRunIsNotCutOff() throws IOException {
        shell.write("inbox/a.csv", "n\n12\n");
        DropFileSnapshot listed = DropFileSnapshot.of(folder.resolve("inbox/a.csv"));
        shell.write("inbox/a.csv", "n\n12\n13\n");
        assertThat(listed.content(FileFormat.CSV).length()).isEqualTo(5);
        shell.write("inbox/a.csv", "n\n1250\n");
        assertThatThrownBy(() -> listed.content(FileFormat.CSV))
                .hasMessageContaining("has changed since the run began");
    }

    @Test
    void rejectsThatAreWrittenAnewStillNameTheirArchivedFile() {
        String line = TIDY + " --rejects ~/bad.json";
        shell.write("inbox/a.csv", "n\n1\n100\n")
                .write("inbox/b.csv", "n\n2\n3\n200\n")
                .run(line + " --max-rejects 1")
                .exits(1);
        shell.run(line).exits(3);
        assertThat(shell.read("bad.json"))
                .contains("\"error_file\":\"a.csv\",\"error_line\":3", "\"error_file\":\"b.csv\",\"error_line\":4");
    }
}
