package io.github.callpipe;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.job.CommitAndFailureSettings;
import io.github.callpipe.internal.job.CommitInterval;
import io.github.callpipe.internal.job.ExecuteSpec;
import io.github.callpipe.internal.job.InputRange;
import io.github.callpipe.internal.job.JobSpec;
import io.github.callpipe.internal.job.MaxRejects;
import io.github.callpipe.internal.job.OnError;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.job.RerunMode;
import io.github.callpipe.internal.job.RowNumberSet;
import io.github.callpipe.internal.job.ThrottleSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The mutable settings of a job. Whether they are compatible is checked only in {@link #spec}. */
final class JobDraft extends CopyOnWriteDraft {
    private final List<Step> steps;
    Map<Job.Hook, String> hooks = Map.of();
    List<String> per = List.of();
    List<String> oncePer = List.of();
    List<String> sums = List.of();

    @Nullable
    String outTable;

    @Nullable
    CommitInterval commit;

    boolean dryRun;

    @Nullable
    Integer batch;

    int retries = CommitAndFailureSettings.DEFAULT_RETRIES;

    @Nullable
    Duration timeout;

    @Nullable
    MaxRejects maxRejects;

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
    RowNumberSet skipped = RowNumberSet.NONE;
    boolean errorIfEmpty;
    ThrottleSettings pace = ThrottleSettings.UNTHROTTLED;
    InputValueFormat spelling = InputValueFormat.UNSPECIFIED;

    JobDraft(List<Step> steps) {
        this.steps = steps;
    }

    JobDraft copy() {
        return copy(JobDraft.class);
    }

    JobSpec spec() {
        Set<String> names = new HashSet<>();
        List<JobSpec.NamedStep> named =
                steps.stream().map(step -> step.spec(names)).toList();
        // A call written out as SQL is often a whole load in itself, so by default each one is committed separately.
        CommitInterval usual = named.stream().anyMatch(step -> step.spec() instanceof ExecuteSpec)
                ? CommitInterval.every(1)
                : CommitInterval.AUTO;
        CommitAndFailureSettings commitAndFailureSettings = new CommitAndFailureSettings(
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
                commitAndFailureSettings,
                new InputRange(fromRow, limit, skipped),
                errorIfEmpty,
                spelling,
                outTable,
                per,
                oncePer,
                sums,
                pace);
    }

    /**
     * A scheduled job always asks to resume, so starting over and retrying rejects both take precedence over resuming.
     */
    private RerunMode rerun() {
        JobErrors.require(
                !startOver || !retryRejects, "Pass either ", Setting.START_OVER, " or ", Setting.RETRY_REJECTS, ".");
        if (startOver || retryRejects) {
            return startOver ? RerunMode.START_OVER : RerunMode.RETRY_REJECTS;
        }
        return resume ? RerunMode.RESUME : RerunMode.UNSPECIFIED;
    }
}
