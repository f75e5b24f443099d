package io.github.callpipe.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A shared transaction is rerun when a deferred constraint fails its commit. The later rows must not notice that. */
class RefusedCommitTest {
    private static final String LINE = "call put --in ~/in.csv --out ~/out.csv --rejects ~/bad.csv --commit 4 ";

    @TempDir
    Path folder;

    /** Row 4 fails with an error that might be the job's fault, so its reject waits for the next transaction. */
    private final Database database = Database.fresh(
            Engine.POSTGRESQL,
            "CREATE TABLE t (n int PRIMARY KEY, parent int REFERENCES t DEFERRABLE INITIALLY DEFERRED, commit_id bigint)",
            """
            CREATE PROCEDURE put(n int, parent int) LANGUAGE plpgsql AS $$ BEGIN
              IF n = 4 THEN RAISE undefined_table; END IF;
              INSERT INTO t VALUES (n, parent, txid_current());
            END $$""");

    @ParameterizedTest
    @ValueSource(strings = {"", "--batch 1"})
    void theLaterCommitsStayAtTheirRows(String flags) {
        Shell shell = Shell.on(folder, database.url())
                .write("in.csv", "n,parent\n1,\n2,\n3,\n4,\n5,\n6,99\n7,\n8,\n9,12\n10,\n11,\n12,\n");
        shell.run(LINE + flags).exits(3);
        assertThat(database.rows("SELECT array_agg(n ORDER BY n) FROM t GROUP BY commit_id ORDER BY commit_id"))
                .containsExactly("{1,2,3}", "{5,7,8}", "{9,10,11,12}");
        assertThat(shell.wholeLines("bad.csv").stream().skip(1).map(line -> line.split(",", -1)[0]))
                .containsExactly("4", "6");
    }

    /** The repeat of key 11 runs only in the rerun, so row 14 moves into the transaction of rows 15 and 16. */
    @ParameterizedTest
    @ValueSource(strings = {"", "--batch 1"})
    void theLaterRowsKeepTheirDeferredChecks(String flags) {
        Shell.on(folder, database.url())
                .write("in.csv", "n,parent\n11,99\n11,\n12,\n13,\n14,\n15,16\n16,\n")
                .run(LINE + "--checkpoint c --once-per n " + flags)
                .exits(3);
        assertThat(database.rows("SELECT n FROM t ORDER BY n")).containsExactly("11", "12", "13", "14", "15", "16");
    }
}
