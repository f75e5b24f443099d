package io.github.callpipe.internal.cli;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.Wording;
import io.github.callpipe.internal.jobfile.settings.FlagWording;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import java.util.List;

/**
 * Formats the remedies of a run that ended early, printing the way to resume as a complete command.
 *
 * @param settings the job's settings, merged from its file and the flags
 */
record ResumeWording(ParsedCommand request, JobSettings settings, CallpipeException.Code code, List<Remedy> remedies)
        implements Wording {
    @Override
    public String name(String setting) {
        return FlagWording.FLAGS.name(setting);
    }

    @Override
    public String advice(Remedy remedy) {
        if (remedy.action() == Remedy.Action.RUN_AGAIN && settings.isOn(JobKey.START_OVER)) {
            return "To " + remedy.purpose() + ", run the same command again, without --start-over.";
        } else if (setsKey(remedy, JobKey.RESUME) || setsKey(remedy, JobKey.RETRY_REJECTS)) {
            JobKey flag = setsKey(remedy, JobKey.RESUME) ? JobKey.RESUME : JobKey.RETRY_REJECTS;
            return remedies.indexOf(remedy) < remedies.size() - 1
                    ? FlagWording.FLAGS.advice(remedy)
                    : "To " + remedy.purpose() + ":\n  " + commandWith(flag);
        } else if (setsKey(remedy, JobKey.FROM_ROW)) {
            return "To " + remedy.purpose() + ":\n  "
                    + commandFromRow(Long.parseLong(remedy.values().get(0)));
        }
        return setsKey(remedy, JobKey.SKIP_ROWS) ? "" : FlagWording.FLAGS.advice(remedy);
    }

    private static boolean setsKey(Remedy remedy, JobKey key) {
        return remedy.action() == Remedy.Action.SET && remedy.setting().equals(key.keyName());
    }

    private JobSettings flagsWithoutRerunOptions() {
        JobSettings again = request.settings().copy();
        List.of(JobKey.START_OVER, JobKey.RESUME, JobKey.RETRY_REJECTS).forEach(again::remove);
        return again;
    }

    private String commandWith(JobKey flag) {
        JobSettings again = flagsWithoutRerunOptions();
        again.add(flag, "true");
        return formatCommand(again);
    }

    private String formatCommand(JobSettings flags) {
        return flags.toShellCommand(
                System.getProperty("callpipe.command", "callpipe"),
                request.command().commandName(),
                request.operand());
    }

    private String commandFromRow(long nextRow) {
        JobSettings again = flagsWithoutRerunOptions();
        if (code == CallpipeException.Code.CANNOT_UNDO) {
            again.add(JobKey.COMMIT, "auto");
            again.remove(JobKey.RETRIES);
        }
        again.remove(JobKey.CHECKPOINT);
        again.remove(JobKey.ONCE_PER);
        again.add(JobKey.FROM_ROW, Long.toString(nextRow));
        again.remove(JobKey.SKIP_ROWS);
        remedies.stream()
                .filter(remedy -> setsKey(remedy, JobKey.SKIP_ROWS))
                .forEach(remedy -> again.add(JobKey.SKIP_ROWS, remedy.values().get(0)));
        again.add(JobKey.APPEND, "true");
        for (JobKey key : List.of(JobKey.OUT, JobKey.REJECTS, JobKey.NO_RESULT_OUT)) {
            // These formats cannot be appended to, so the resumed run writes a second file.
            String file = settings.text(key, "");
            if (file.matches("(?i)[^{]*\\.(xlsx|parquet|json\\.gz)")) {
                again.add(
                        key,
                        file.replaceFirst(
                                "(?i)(-from-\\d+)?(\\.(xlsx|parquet|json\\.gz))$", "-from-" + nextRow + "$2"));
            }
        }
        Long limit = settings.number(JobKey.LIMIT);
        if (limit != null) {
            again.add(
                    JobKey.LIMIT,
                    Long.toString(
                            Math.max(0, requireNonNullElse(settings.number(JobKey.FROM_ROW), 1L) + limit - nextRow)));
        }
        return formatCommand(again);
    }
}
