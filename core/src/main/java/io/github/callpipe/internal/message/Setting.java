package io.github.callpipe.internal.message;

import io.github.callpipe.Remedy;
import java.util.List;

/**
 * The settings that the core's messages refer to, each with the library method that sets it. The command line's flag is
 * the constant of the same name in {@code JobKey}.
 */
public enum Setting implements MessageText.SettingReference {
    ALLOW_DUPLICATES("allowsDuplicates"),
    ARG("arg"),
    AS("as"),
    BATCH("batch"),
    CALL("call"),
    CHECKPOINT("checkpoint"),
    COMMIT("commitEvery or commitAtEnd"),
    COUNTS("counts"),
    DATE_FORMAT("dateFormat"),
    DB("at"),
    DEFAULT("useDefault"),
    DRIVER_JAR("drivers"),
    DRY_RUN("dryRun"),
    ERROR_IF_EMPTY("errorIfEmpty"),
    FAIL_IF("failIf"),
    FAIL_MESSAGE("failMessage"),
    FIELD("fields"),
    FILE_FIELD("ofFiles or ofFolder"),
    FORGET_STEPS("forgetSteps"),
    FROM_ROW("fromRow"),
    GRANT("grantOn"),
    IDEMPOTENCY_KEY("idempotencyKey"),
    IF_EMPTY("dropIfEmpty"),
    INIT("createTables"),
    KEEP_EMPTY("keepEmpty"),
    KEEP_IF("keepIf"),
    KEY("key"),
    KIND("procedure or function"),
    LIMIT("limit"),
    LOCALE("locale"),
    MAP("map"),
    MAX_REJECTS("maxRejects"),
    NEST("nest"),
    NO_RESULT_OUT("noResult"),
    ON_ERROR("onError"),
    ONCE_PER("oncePer"),
    OUT("to"),
    OUT_DB("table"),
    OUT_TABLE("outTable"),
    OUT_VALUES("outValuesLast"),
    PARALLEL("parallel"),
    PARAM("params"),
    PASSWORD("password"),
    PAUSE_WHILE("pauseWhile"),
    PER("per"),
    QUERY("fromQuery"),
    RATE("rate"),
    RECONNECT("reconnect"),
    REJECTS("rejects"),
    RESULT_SET("resultSet"),
    RESUME("resume"),
    RETRY_REJECTS("retryRejects"),
    RESULT_TYPE("resultType"),
    RETRIES("retries"),
    SKIP_ROWS("skipRows"),
    SQL("script"),
    SQL_DIR("fromFiles"),
    SQL_FIELD("scriptIn"),
    START_OVER("startOver"),
    SUM("sum"),
    TIME_ZONE("timeZone"),
    TIMEOUT("timeout"),
    UNNEST("unnest"),
    WHEN("when"),
    // The settings below concern files, which the library does not read or write, so they have no Java method.
    APPEND(""),
    DELIMITER(""),
    ENCODING(""),
    ESCAPE(""),
    GROUP(""),
    HEADER_LINES(""),
    HEADER_ROW(""),
    HIDDEN_ROWS(""),
    IN_FORMAT(""),
    NO_CHECKPOINT(""),
    NO_HEADER(""),
    OUT_STYLE(""),
    PAD_ROWS(""),
    QUOTE(""),
    ROW_NAMES(""),
    SHEET(""),
    SKIP_FOOTER("");

    /** A conversion in a fields step may have these keys. */
    public static final List<String> CONVERT_KEYS = List.of(
            "name",
            "as",
            "trim",
            "case",
            "null-if",
            "default",
            "type",
            "read",
            "locale",
            "format",
            "rounding",
            "width",
            "if-null");

    final String methods;

    Setting(String methods) {
        this.methods = methods;
    }

    @Override
    public String key() {
        return Words.lower(name()).replace('_', '-');
    }

    public Remedy set(String purpose, String... values) {
        return remedy(Remedy.Action.SET, purpose, values);
    }

    public Remedy remove(String purpose, String... values) {
        return remedy(Remedy.Action.REMOVE, purpose, values);
    }

    public Remedy remedy(Remedy.Action action, String purpose, String... values) {
        return new Remedy(action, key(), List.of(values), purpose);
    }
}
