package io.github.callpipe;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.job.Commit;
import io.github.callpipe.internal.job.ExecuteSpec;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.OnError;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.job.Pace;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.job.Rerun;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.value.Spelling;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The mutable settings of a job. Whether they are compatible is checked only in {@link #spec}. */
final class JobDraft extends Drafts {
    private final List<Step> steps;
    Map<Job.Hook, String> hooks = Map.of();
    List<String> per = List.of();
    List<String> oncePer = List.of();

    @Nullable
    String outTable;

    @Nullable
    Commit commit;

    boolean dryRun;

    @Nullable
    Integer batch;

    int retries = Policy.DEFAULT_RETRIES;

    @Nullable
    Duration timeout;

    @Nullable
    Long maxRejects;

    Map<String, String> onError = Map.of();
    OnStop onStop = OnStop.CANCEL;

    @Nullable
    String checkpoint;

    boolean startOver;
    boolean resume;
    boolean retryRejects;
    int parallel = 1;

    @Nullable
    String key;

    long fromRow = 1;
    long limit = Long.MAX_VALUE;
    RowSet skipped = RowSet.NONE;
    boolean errorIfEmpty;
    Pace pace = Pace.FULL_SPEED;
    Spelling spelling = Spelling.UNSAID;

    JobDraft(List<Step> steps) {
        this.steps = steps;
    }

    JobDraft copy() {
        return copy(JobDraft.class);
    }

    JobSpec spec() {
        Set<String> names = new HashSet<>();
        List<JobSpec.Named> named = steps.stream().map(step -> step.spec(names)).toList();
        // A call written out as SQL is often a whole load in itself, so by default each one is committed separately.
        Commit usual =
                named.stream().anyMatch(step -> step.spec() instanceof ExecuteSpec) ? Commit.every(1) : Commit.AUTO;
        Policy policy = new Policy(
                requireNonNullElse(commit, usual),
                dryRun,
                batch,
                retries,
                timeout,
                maxRejects,
                OnError.parse(onError),
                onStop,
                checkpoint,
                rerun(),
                parallel,
                key);
        return new JobSpec(
                named,
                hooks,
                policy,
                new Range(fromRow, limit, skipped),
                errorIfEmpty,
                spelling,
                outTable,
                per,
                oncePer,
                pace);
    }

    /**
     * A scheduled job always asks to resume, so starting over and retrying rejects both take precedence over resuming.
     */
    private Rerun rerun() {
        Problem.require(
                !startOver || !retryRejects, "Pass either ", Setting.START_OVER, " or ", Setting.RETRY_REJECTS, ".");
        if (startOver || retryRejects) {
            return startOver ? Rerun.START_OVER : Rerun.RETRY_REJECTS;
        }
        return resume ? Rerun.RESUME : Rerun.UNSAID;
    }
}
