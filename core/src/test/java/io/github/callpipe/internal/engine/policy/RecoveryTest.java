package io.github.callpipe.internal.engine.policy;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Fixtures;
import io.github.callpipe.Remedy;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.TransactionGuard;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.UnconfirmedBatchException;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.JdbcDialect;
import io.github.callpipe.internal.dialect.postgresql.PostgresDialect;
import io.github.callpipe.internal.job.CommitAndFailureSettings;
import io.github.callpipe.internal.job.CommitInterval;
import io.github.callpipe.internal.job.OnError;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.job.RerunMode;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The run loop's decisions as tables. A run is its settings in words, such as {@code end rejects}. */
class RecoveryTest {
    private static final long MILLI = 1_000_000;

    private static TransactionRules rules(String run) {
        List<String> words = List.of(run.split(" ", -1));
        boolean once = words.contains("once");
        CommitAndFailureSettings commitAndFailureSettings = new CommitAndFailureSettings(
                words.contains("end")
                        ? CommitInterval.END
                        : words.contains("each")
                                ? CommitInterval.every(1)
                                : words.contains("five") ? CommitInterval.every(5) : CommitInterval.AUTO,
                words.contains("dry"),
                once ? Integer.valueOf(1) : words.contains("fixed") ? Integer.valueOf(7) : null,
                once ? 0 : 3,
                null,
                null,
                OnError.parse(
                        words.contains("retry23")
                                ? Map.of("23", "retry")
                                : words.contains("reject40") ? Map.of("40", "reject") : Map.of()),
                OnStop.CANCEL,
                words.contains("checkpoint") ? "nightly" : null,
                RerunMode.UNSPECIFIED,
                1,
                null);
        TransactionSupport database =
                words.contains("postgres") ? new PostgresDialect().transactions() : new JdbcDialect().transactions();
        return new TransactionRules(
                commitAndFailureSettings,
                words.contains("callers"),
                words.contains("rejects"),
                words.contains("keys"),
                database);
    }

    private static Set<RecoveryFact> facts(String words) {
        return words == null
                ? Set.of()
                : Stream.of(words.split(" ", -1)).map(RecoveryFact::valueOf).collect(Collectors.toSet());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        # run            | handled | error | of a row | transaction  | facts                       | decision
        auto             | 9       |       | true     | INTACT       |                             | KEEP
        auto             | 3       | 23505 | true     | INTACT       | EARLIER_ROWS                | JUDGE_ROW
        auto             | 0       | 23505 | false    | INTACT       |                             | RESEND
        auto             | 0       | 23505 | false    | SPOILED      |                             | UNDO_AND_RESEND
        dry              | 0       | 23505 | false    | ROLLED_BACK  |                             | END_LOST
        auto             | 0       | 23505 | false    | COMMITTED    |                             | END_IN_DOUBT
        # A conflict in company costs no try.
        auto             | 0       | 40001 | false    | ROLLED_BACK  |                             | UNDO_AND_SHRINK
        auto             | 4       |       | true     | LOST         | EARLIER_ROWS                | UNDO_AND_SHRINK
        auto             | 3       | 40001 | true     | INTACT       | EARLIER_ROWS                | SEND_ROW_ALONE
        auto             | 3       | 40001 | true     | ROLLED_BACK  | EARLIER_ROWS                | UNDO_AND_SEND_ROW_ALONE
        checkpoint       | 0       | 40001 | true     | INTACT       |                             | UNDO_AND_SEND_ROW_ALONE
        # Alone, or in a transaction that the user chose, it does.
        auto             | 0       | 40001 | true     | ROLLED_BACK  | ALONE TRANSACTION_TRIES_LEFT          | REPLAY
        auto             | 0       | 40001 | true     | ROLLED_BACK  | ALONE                       | UNDO_AND_FAIL_ROW
        auto reject40    | 0       | 40001 | true     | ROLLED_BACK  | ALONE TRANSACTION_TRIES_LEFT          | UNDO_AND_FAIL_ROW
        end              | 3       | 40001 | true     | ROLLED_BACK  | EARLIER_ROWS TRANSACTION_TRIES_LEFT   | REPLAY
        end              | 0       | 40001 | false    | ROLLED_BACK  | TRANSACTION_TRIES_LEFT                | REPLAY
        end              | 0       | 40001 | false    | ROLLED_BACK  |                             | END_LOST
        end              | 3       | 40001 | true     | ROLLED_BACK  | EARLIER_ROWS                | END_AT_ROW
        end rejects      | 3       | 40001 | true     | ROLLED_BACK  | EARLIER_ROWS                | UNDO_AND_FAIL_ROW
        end rejects once | 0       | 40001 | true     | ROLLED_BACK  | EARLIER_ROWS                | END_AT_ROW
        callers          | 3       | 40001 | true     | ROLLED_BACK  | EARLIER_ROWS TRANSACTION_TRIES_LEFT   | END_AT_ROW
        callers postgres | 3       | 55P03 | true     | INTACT       | EARLIER_ROWS TRANSACTION_TRIES_LEFT   | JUDGE_ROW
        auto             | 0       | 40001 | true     | INTACT       | ALONE FAILURE_KNOWN         | JUDGE_ROW
        # A failure has taken the transaction along.
        checkpoint       | 0       | 23505 | true     | ABORTED      | ALONE                       | JUDGE_ROW
        dry              | 0       | 23505 | true     | ABORTED      | ALONE                       | JUDGE_ROW
        end rejects      | 0       | 23505 | true     | ABORTED      | EARLIER_ROWS                | UNDO_AND_FAIL_ROW
        end retry23      | 0       | 23505 | true     | ABORTED      | EARLIER_ROWS ROW_TRIES_LEFT | UNDO_AND_RETRY_ROW
        end              | 0       | 23505 | true     | ABORTED      | EARLIER_ROWS                | END_AT_ROW
        end rejects once | 0       | 23505 | true     | ABORTED      | EARLIER_ROWS                | END_AT_ROW
        callers rejects  | 0       | 23505 | true     | ABORTED      | ALONE                       | END_LOST
        # A call has touched the transaction.
        auto             | 3       | 23505 | true     | SPOILED      | ROW_TRIES_LEFT                | UNDO_AND_FAIL_ROW
        auto retry23     | 3       | 23505 | true     | SPOILED      | ROW_TRIES_LEFT                | UNDO_AND_RETRY_ROW
        end              | 3       | 23505 | true     | SPOILED      |                             | JUDGE_ROW
        auto             | 3       |       | true     | ROLLED_BACK  |                             | UNDO_AND_GO_SINGLY
        auto             | 1       |       | true     | ROLLED_BACK  | ALONE                       | KEEP
        end              | 1       |       | true     | ROLLED_BACK  | ALONE                       | END_ROLLED_BACK
        end              | 3       |       | true     | DOUBTFUL     |                             | UNDO_TO_PROBE
        end              | 3       |       | true     | DOUBTFUL     | PROBED                      | KEEP
        auto             | 3       |       | true     | COMMITTED    |                             | KEEP_FOR_GOOD
        auto             | 1       |       | true     | UNKNOWN      | ALONE                       | KEEP_FOR_GOOD
        auto             | 3       |       | true     | UNKNOWN      |                             | END_IN_DOUBT
        keys             | 3       |       | true     | IRREVERSIBLE |                             | COMMIT_AND_END
        checkpoint       | 3       |       | true     | IRREVERSIBLE |                             | KEEP_FOR_GOOD
        auto             | 3       | 57014 | true     | INTACT       | CAUSED_BY_BATCH             | RETRY_ROW_ALONE
        keys             | 3       |       | true     | COMMITTED    |                             | COMMIT_AND_END
        end              | 3       |       | true     | IRREVERSIBLE |                             | END_IN_DOUBT
        dry              | 3       |       | true     | COMMITTED    |                             | END_IN_DOUBT
        """)
    void afterABatch(
            String run,
            int handled,
            String error,
            boolean ofRow,
            TransactionGuard.TransactionOutcome transactionOutcome,
            String facts,
            RecoveryPolicy.AfterBatch expected) {
        BatchOutcome outcome = new BatchOutcome(
                handled, error == null ? null : new Failure(error, 0, ""), ofRow, transactionOutcome, null);
        assertThat(new RecoveryPolicy(rules(run)).afterBatch(outcome, facts(facts)))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        auto         | 23505 |                                          | END_AT_ROW
        auto         | 23505 | EARLIER_ROWS                             | COMMIT_EARLIER_ROWS
        auto         | 23505 | HELD_ROWS                                | COMMIT_EARLIER_ROWS
        end          | 23505 | EARLIER_ROWS                             | END_AT_ROW
        auto rejects | 23505 | EARLIER_ROWS REJECTS_LEFT                | REJECT
        auto rejects | 23505 | REJECTS_LEFT STOP_REQUESTED              | END_STOPPED
        auto rejects | 53100 | REJECTS_LEFT                             | END_OF_JOB
        auto rejects | 42P01 | REJECTS_LEFT HELD_ROWS ENDS_STREAK       | END_STREAK
        auto rejects | 42P01 | REJECTS_LEFT EARLIER_ROWS ENDS_STREAK    | COMMIT_EARLIER_ROWS
        auto retry23 | 23505 | ROW_TRIES_LEFT REJECTS_LEFT                | RETRY
        auto retry23 | 23505 | ROW_TRIES_LEFT REJECTS_LEFT FAILURE_KNOWN  | REJECT
        auto retry23 | 23505 | REJECTS_LEFT                             | REJECT
        auto         | 2D000 | REJECTS_LEFT                             | USE_AUTO_COMMIT
        auto         | 2D000 | REJECTS_LEFT AUTO_COMMIT                 | REJECT
        auto once    | 2D000 | REJECTS_LEFT                             | END_CANNOT_UNDO
        keys         | 2D000 | EARLIER_ROWS                             | COMMIT_EARLIER_ROWS
        end          | 2D000 | EARLIER_ROWS                             | END_CANNOT_UNDO
        """)
    void afterARowsFailure(String run, String error, String facts, RecoveryPolicy.AfterFailure expected) {
        assertThat(new RecoveryPolicy(rules(run)).afterFailure(new Failure(error, 0, ""), facts(facts)))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        auto     | 23503 | 1 | 0 | EARLIER_ROWS IRREVOCABLE | END_IN_DOUBT
        auto     | 40001 | 9 | 0 | TRANSACTION_TRIES_LEFT             | GO_SINGLY_AND_SHRINK
        auto     | 40001 | 1 | 0 | TRANSACTION_TRIES_LEFT             | REPLAY
        auto     | 40001 | 1 | 0 |                          | FAIL_ROW
        end      | 40001 | 9 | 0 | TRANSACTION_TRIES_LEFT             | REPLAY
        end      | 40001 | 9 | 0 |                          | END
        auto     | 23503 | 1 | 1 |                          | END
        auto     | 23503 | 9 | 0 |                          | GO_SINGLY
        end      | 23503 | 9 | 0 |                          | REPLAY_WITH_CHECKS
        end      | 23503 | 9 | 0 | CHECKED                  | END
        end once | 23503 | 9 | 0 |                          | END
        """)
    void afterARefusedCommit(
            String run,
            String error,
            long calls,
            long rejected,
            String facts,
            RecoveryPolicy.AfterRefusedCommit expected) {
        assertThat(new RecoveryPolicy(rules(run))
                        .afterRefusedCommit(new Failure(error, 0, ""), calls, rejected, facts(facts)))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        auto             |                       | shares    | SHARED
        auto             |                       | never     | SINGLY
        each             |                       | commits   | SINGLY
        auto             | OPAQUE                | shares    | SINGLY
        auto             | NEEDS_OWN_TRANSACTION | shares    | SINGLY
        end              | NEEDS_OWN_TRANSACTION | shares    | SHARED
        auto             | COMMITS               | shares    | SINGLY
        auto             | CONVERTS_RESULTS      | shares    | SINGLY
        auto             | OPAQUE                | carries   | ROUTINE_COMMITS
        end              | OPAQUE                | carries   | SINGLY
        auto             | WRITES_WITHOUT_ROLLBACK       | carries   | SINGLY
        auto postgres    |                       | commits   | COMMIT_EACH
        keys postgres    | NEEDS_OWN_TRANSACTION | commits   | COMMIT_EACH
        auto postgres    | READS_ONLY            | commits   | UNTIL_WRITE
        auto postgres    | NEEDS_OWN_STATEMENT   | commits   | SINGLY
        auto postgres    | CONVERTS_RESULTS      | commits   | SINGLY
        five postgres    | CONVERTS_RESULTS      | commits   | SHARED
        dry postgres     |                       | commits   | SHARED
        auto postgres    | COMMITS               | commits   | AUTO_COMMIT
        auto postgres    | COMMITS               | carries   | ROUTINE_COMMITS
        auto             | NEEDS_AUTO_COMMIT     | carries   | AUTO_COMMIT
        """)
    void theWayToRun(String run, RoutineHint routineHint, String loop, RunMode expected) {
        BatchSupport batchSupport = switch (loop) {
            case "shares" -> BatchSupport.POSSIBLE;
            case "commits" -> BatchSupport.COMMITTING_EACH_ROW;
            case "carries" -> BatchSupport.COMMITTING_EACH_ROW.withInnerCommits();
            default -> BatchSupport.NOT_APPLICABLE;
        };
        assertThat(RunMode.choose(
                                rules(run),
                                routineHint == null
                                        ? RoutineHints.NONE
                                        : RoutineHints.NONE.withCallpipeHint(routineHint, "it shows that"),
                                batchSupport)
                        .mode())
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"end,commit", "dry,dry-run", "checkpoint five,commit", "callers end,''", "keys,''"})
    void aRoutineThatCommitsIsRefusedWithWhatToLeaveOut(String run, String settings) {
        CallpipeException refusal = Fixtures.failure(() -> RunMode.choose(
                rules(run), RoutineHints.NONE.with(RoutineHint.COMMITS, "it commits"), BatchSupport.POSSIBLE));
        assertThat(refusal.code()).isEqualTo(CallpipeException.Code.NEEDS_ROLLBACK);
        assertThat(refusal.remedies().stream().map(Remedy::setting).collect(joining(" ")))
                .isEqualTo(settings);
    }

    @ParameterizedTest
    @CsvSource({
        "32,32,5,false,128",
        "512,512,5,false,1000",
        "1000,40,250,false,80",
        "1000,1000,5,false,2000",
        "1000,1000,5,true,1000",
        "1000,1000,200,false,1000"
    })
    void theNextBatchsSize(int sent, int handled, long millis, boolean failed, int expected) {
        BatchSizer sizer = new BatchSizer(rules("auto").policy(), RunMode.SHARED);
        sizer.recordBatch(sent, handled, failed, millis * MILLI);
        assertThat(sizer.nextSize(1, 0, 0)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"auto,0,32", "fixed,0,7", "five,3,2", "five fixed,0,5"})
    void aBatchEndsWhereItsTransactionMust(String run, long rowsInTransaction, int expected) {
        assertThat(new BatchSizer(rules(run).policy(), RunMode.SHARED).nextSize(1, rowsInTransaction, 0))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({",1 1 1 32", "SHORTCUT,32 32 32 32", "OVERRUN,32 1 32 32", "DIVERGED,2 1 2 2"})
    void theSizesAfterAnUndoneBatch(UnconfirmedBatchException.UnconfirmedReason unconfirmedReason, String expected) {
        BatchSizer sizer = new BatchSizer(rules("auto").policy(), RunMode.SHARED);
        sizer.recordRollback(
                List.of(1L, 2L, 3L),
                unconfirmedReason == null ? null : new BatchOutcome.UnconfirmedRow(unconfirmedReason, 1));
        assertThat(LongStream.rangeClosed(1, 4)
                        .mapToObj(row -> Integer.toString(sizer.nextSize(row, 0, 0)))
                        .collect(joining(" ")))
                .isEqualTo(expected);
    }
}
