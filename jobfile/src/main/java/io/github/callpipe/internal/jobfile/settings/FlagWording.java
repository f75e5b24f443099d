package io.github.callpipe.internal.jobfile.settings;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.Remedy;
import io.github.callpipe.Wording;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.value.JsonText;
import java.util.Map;
import java.util.stream.Stream;

/** Names settings in messages as command-line flags or as job file keys. */
public enum FlagWording implements Wording {
    FLAGS("--", " "),
    KEYS("", ": ");

    /** These example values are shown for settings whose label in the help does not say what to write. */
    private static final Map<String, String> EXAMPLES = Map.of(
            "locale", "de or en", "date-format", "dd/MM/yyyy or MM/dd/yyyy", "encoding", "windows-1252 or UTF-16");

    private final String prefix;
    private final String separator;

    FlagWording(String prefix, String separator) {
        this.prefix = prefix;
        this.separator = separator;
    }

    @Override
    public String name(String setting) {
        return prefix + setting;
    }

    @Override
    public String advice(Remedy remedy) {
        if (remedy.setting().equals(Setting.FORGET_STEPS.key())) {
            return "To " + remedy.purpose() + ", first run `callpipe forget "
                    + Words.quoteForShell(remedy.values().get(0)) + " --steps`.";
        } else if (remedy.setting().equals(Setting.INIT.key())) {
            return "To " + remedy.purpose() + ", have an administrator run `callpipe init --grant-to "
                    + remedy.values().stream()
                            .map(Words::quoteForShell)
                            .findFirst()
                            .orElse("ROLE") + "`.";
        }
        String how = switch (remedy.action()) {
            case SET -> adviceToSet(remedy);
            case REMOVE ->
                "remove " + (remedy.values().isEmpty() ? name(remedy.setting()) : formatSettingWithValues(remedy));
            case RUN_AGAIN -> "run the same command again";
            case CHECK_DATABASE ->
                remedy.setting().equals(JobKey.FROM_ROW.keyName())
                        ? "look in the database for that work, then pass --from-row K --append, where K is the first row that is not there"
                        : "look in the database for that work, then pass --append, --from-row and --skip-rows, leaving out what is there"
                                + remedy.values().stream()
                                        .map(rows -> ". These later rows are known to be: " + rows)
                                        .collect(joining());
            case LIST_ROUTINES -> "run `callpipe list`";
        };
        return "To " + remedy.purpose() + ", " + how + ".";
    }

    private String adviceToSet(Remedy remedy) {
        String example = EXAMPLES.get(remedy.setting());
        return switch (remedy.setting()) {
            case "password" ->
                "put it in the URL, in $CALLPIPE_PASSWORD or in the driver's usual file, or run on a terminal, which asks for it";
            case "driver-jar" ->
                "put its jar in the folder drivers/, here or where Callpipe is installed, or name it with "
                        + name("driver-jar");
            case "sql" -> "use `callpipe script --sql TEXT`";
            case "grant" -> "add --grant";
            default -> "pass " + formatSettingWithValues(remedy) + (example == null ? "" : ", such as " + example);
        };
    }

    private String formatSettingWithValues(Remedy remedy) {
        String name = name(remedy.setting());
        if (remedy.values().isEmpty()) {
            return name
                    + Stream.of(JobKey.values())
                            .filter(key -> key.keyName().equals(remedy.setting())
                                    && !key.label().isEmpty())
                            .map(key -> separator + key.label())
                            .collect(joining());
        }
        return this == KEYS && remedy.values().size() > 1
                ? name + separator + JsonText.of(remedy.values())
                : remedy.values().stream()
                        .map(value -> name + separator + Words.quoteForShell(value))
                        .collect(joining(" "));
    }
}
