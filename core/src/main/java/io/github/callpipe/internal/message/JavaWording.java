package io.github.callpipe.internal.message;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.Remedy;
import io.github.callpipe.Wording;
import java.util.stream.Stream;

/** Refers to settings by the names of the library's methods. */
public enum JavaWording implements Wording {
    INSTANCE;

    @Override
    public String name(String setting) {
        String methods = methodNamesFor(setting);
        return methods.isEmpty() ? setting : methods.replace(" or ", "() or ") + "()";
    }

    private static String methodNamesFor(String key) {
        return Stream.of(Setting.values())
                .filter(setting -> setting.key().equals(key))
                .map(setting -> setting.methods)
                .findFirst()
                .orElse("");
    }

    @Override
    public String advice(Remedy remedy) {
        String how = switch (remedy.action()) {
            case SET -> methodNamesFor(remedy.setting()).isEmpty() ? "" : "use " + methodCallFor(remedy);
            case REMOVE -> "leave out " + name(remedy.setting());
            case RUN_AGAIN -> "run the same job again, without startOver()";
            case CHECK_DATABASE ->
                "look in the database for that work, and pass fromRow() the first row that is not there"
                        + remedy.values().stream()
                                .map(rows -> ", and skipRows() the later ones that are, among them " + rows)
                                .collect(joining());
            case LIST_ROUTINES -> "use Session.catalog()";
        };
        return how.isEmpty() ? "" : "To " + remedy.purpose() + ", " + how + ".";
    }

    private String methodCallFor(Remedy remedy) {
        boolean isNumber = remedy.setting().equals(Setting.FROM_ROW.key());
        if (remedy.setting().equals(Setting.COMMIT.key())) {
            String value = remedy.values().stream().findFirst().orElse("");
            return value.equals("end")
                    ? "commitAtEnd()"
                    : value.matches("\\d+") ? "commitEvery(" + value + ")" : "neither commitEvery() nor commitAtEnd()";
        }
        return remedy.values().isEmpty() || remedy.setting().equals(Setting.INIT.key())
                ? name(remedy.setting())
                : remedy.values().stream()
                        .map(value -> isNumber
                                ? value
                                : "\"" + value.replace("\\", "\\\\").replace("\"", "\\\"") + "\"")
                        .collect(joining(", ", methodNamesFor(remedy.setting()) + "(", ")"));
    }
}
