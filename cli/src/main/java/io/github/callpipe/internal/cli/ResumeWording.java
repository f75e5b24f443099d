package io.github.callpipe.internal.cli;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Remedy;
import io.github.callpipe.Wording;
import io.github.callpipe.internal.config.FlagWording;
import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.config.Settings;
import java.util.List;

/**
 * Formats the remedies of a run that ended early, printing the way to resume as a complete command.
 *
 * @param settings the job's settings, merged from its file and the flags
 */
record ResumeWording(Request request, Settings settings, CallpipeException.Code code, List<Remedy> remedies)
        implements Wording {
    @Override
    public String name(String setting) {
        return FlagWording.FLAGS.name(setting);
    }

    @Override
    public String advice(Remedy remedy) {
        if (remedy.action() == Remedy.Action.RUN_AGAIN && settings.isOn(Key.START_OVER)) {
            return "To " + remedy.purpose() + ", run the same command again, without --start-over.";
        } else if (sets(remedy, Key.RESUME) || sets(remedy, Key.RETRY_REJECTS)) {
            Key flag = sets(remedy, Key.RESUME) ? Key.RESUME : Key.RETRY_REJECTS;
            return remedies.indexOf(remedy) < remedies.size() - 1
                    ? FlagWording.FLAGS.advice(remedy)
                    : "To " + remedy.purpose() + ":\n  " + commandWith(flag);
        } else if (sets(remedy, Key.FROM_ROW)) {
            return "To " + remedy.purpose() + ":\n  "
                    + command(Long.parseLong(remedy.values().get(0)));
        }
        return sets(remedy, Key.SKIP_ROWS) ? "" : FlagWording.FLAGS.advice(remedy);
    }

    private static boolean sets(Remedy remedy, Key key) {
        return remedy.action() == Remedy.Action.SET && remedy.setting().equals(key.word());
    }

    private Settings withoutRerun() {
        Settings again = request.settings().copy();
        List.of(Key.START_OVER, Key.RESUME, Key.RETRY_REJECTS).forEach(again::remove);
        return again;
    }

    private String commandWith(Key flag) {
        Settings again = withoutRerun();
        again.add(flag, "true");
        return line(again);
    }

    private String line(Settings flags) {
        return flags.command(
                System.getProperty("callpipe.command", "callpipe"),
                request.command().word(),
                request.operand());
    }

    private String command(long nextRow) {
        Settings again = withoutRerun();
        if (code == CallpipeException.Code.CANNOT_UNDO) {
            again.add(Key.COMMIT, "auto");
            again.remove(Key.RETRIES);
        }
        again.remove(Key.CHECKPOINT);
        again.remove(Key.ONCE_PER);
        again.add(Key.FROM_ROW, Long.toString(nextRow));
        again.remove(Key.SKIP_ROWS);
        remedies.stream()
                .filter(remedy -> sets(remedy, Key.SKIP_ROWS))
                .forEach(remedy -> again.add(Key.SKIP_ROWS, remedy.values().get(0)));
        again.add(Key.APPEND, "true");
        for (Key key : List.of(Key.OUT, Key.REJECTS, Key.NO_RESULT_OUT)) {
            // These formats cannot be appended to, so the resumed run writes a second file.
            String file = settings.text(key, "");
            if (file.matches("(?i)[^{]*\\.(xlsx|parquet|json\\.gz)")) {
                again.add(
                        key,
                        file.replaceFirst(
                                "(?i)(-from-\\d+)?(\\.(xlsx|parquet|json\\.gz))$", "-from-" + nextRow + "$2"));
            }
        }
        Long limit = settings.number(Key.LIMIT);
        if (limit != null) {
            again.add(
                    Key.LIMIT,
                    Long.toString(
                            Math.max(0, requireNonNullElse(settings.number(Key.FROM_ROW), 1L) + limit - nextRow)));
        }
        return line(again);
    }
}
