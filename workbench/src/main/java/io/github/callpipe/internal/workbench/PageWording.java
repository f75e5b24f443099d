package io.github.callpipe.internal.workbench;

import io.github.callpipe.Remedy;
import io.github.callpipe.Wording;
import java.util.Map;

/** Names settings by the labels of the page's controls, and omits the remedies that no control can follow. */
enum PageWording implements Wording {
    OF_FILE,
    OF_FORM;

    private static final Map<String, String> CONTROL_LABELS = Map.ofEntries(
            Map.entry("map", "Takes"),
            Map.entry("arg", "Value"),
            Map.entry("per", "One call for rows with the same"),
            Map.entry("when", "Call only if"),
            Map.entry("fail-if", "Fail the row if"),
            Map.entry("encoding", "Encoding"),
            Map.entry("delimiter", "Separator"),
            Map.entry("header-row", "Header line"),
            Map.entry("header-lines", "Lines in the header"),
            Map.entry("skip-footer", "Lines to skip at the end"),
            Map.entry("pad-rows", "Rows with too few cells"),
            Map.entry("hidden-rows", "Hidden rows"),
            Map.entry("from-row", "Start at row"),
            Map.entry("sheet", "Sheet"),
            Map.entry("locale", "Locale"),
            Map.entry("date-format", "Date format"),
            Map.entry("result", "Name"),
            Map.entry("result-type", "Type"),
            Map.entry("result-set", "Result set"),
            Map.entry("field", "Get fields"),
            Map.entry("keep-empty", "Keep rows without a result"),
            Map.entry("commit", "Commit"),
            Map.entry("timeout", "Timeout for a call"),
            Map.entry("rejects", "Reject failing rows"),
            Map.entry("dry-run", "Dry run"));

    @Override
    public String name(String setting) {
        String control = CONTROL_LABELS.get(setting);
        return control == null ? setting : "“" + control + "”";
    }

    @Override
    public String advice(Remedy remedy) {
        String how = switch (remedy.action()) {
            case SET -> adviceToSet(remedy.setting());
            case REMOVE -> adviceToRemove(remedy.setting());
            case CHECK_DATABASE ->
                "look in the database for that work, then set " + name("from-row")
                        + " to the first row that is not there";
            // A run offers the ways to resume as buttons, so no advice is needed.
            case RUN_AGAIN, LIST_ROUTINES -> "";
        };
        return how.isEmpty() ? "" : "To " + remedy.purpose() + ", " + how + ".";
    }

    private String adviceToSet(String setting) {
        boolean ofFile = WorkbenchRequest.FILE_KEYS.stream()
                .anyMatch(key -> key.keyName().equals(setting));
        if (!CONTROL_LABELS.containsKey(setting)
                || setting.matches("rejects|from-row")
                || (ofFile && this == OF_FORM)) {
            return "";
        }
        return switch (setting) {
            case "field" -> "press " + name(setting);
            case "keep-empty" -> "tick " + name(setting);
            default -> "set " + name(setting);
        };
    }

    private String adviceToRemove(String setting) {
        return switch (setting) {
            case "dry-run" -> "press “Run”";
            case "commit" -> "set “Commit” to “After each row”";
            default -> CONTROL_LABELS.containsKey(setting) ? "clear " + name(setting) : "";
        };
    }
}
