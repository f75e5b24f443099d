package io.github.callpipe.internal.jobfile.settings;

import static io.github.callpipe.internal.jobfile.settings.KeyEffect.ifChosen;
import static io.github.callpipe.internal.jobfile.settings.KeyEffect.ifOn;
import static io.github.callpipe.internal.jobfile.settings.KeyEffect.ofCall;
import static io.github.callpipe.internal.jobfile.settings.KeyEffect.ofJob;
import static io.github.callpipe.internal.jobfile.settings.KeyEffect.ofStep;
import static io.github.callpipe.internal.jobfile.settings.KeyEffect.passing;
import static io.github.callpipe.internal.jobfile.settings.KeyEffect.passingPairs;
import static io.github.callpipe.internal.jobfile.settings.KeyEffect.passingText;

import io.github.callpipe.Job;
import io.github.callpipe.Step;
import io.github.callpipe.internal.formats.FileFormat;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Words;
import java.util.List;
import java.util.stream.Stream;

/**
 * Lists every setting of a job. One constant defines both the flag and the job file key, so the two cannot drift apart.
 * A key that the core mentions in a message also has a constant of the same name in {@code Setting}.
 */
public enum JobKey implements MessageText.SettingReference {
    DB(
            Group.DATABASE,
            ValueType.TEXT,
            "DB",
            "demo, a connection's name, postgresql://user@host:port/db, mariadb://…, mysql://…, firebird://…, sqlserver://…, oracle://…, db2://…, or a jdbc: URL. Default: $CALLPIPE_DB."),
    DRIVER_JAR(Group.DATABASE, ValueType.PATHS, "JAR", "A JDBC driver, besides those in the folder drivers/."),
    TIME_ZONE(Group.DATABASE, ValueType.TEXT, "ZONE", "The connection's time zone. Default: the database's."),

    MAP(
            Group.CALL,
            ValueType.PAIRS,
            "PARAM=FIELD",
            "Passes a field to a parameter, which is given by name or position. PARAM.ATTRIBUTE is a part of a composite. The field * is the whole row.",
            ofCall(passingPairs(Step.OfCall::map))),
    ARG(
            Group.CALL,
            ValueType.PAIRS,
            "PARAM=VALUE",
            "Passes the same value to a parameter for all rows.",
            ofCall(KeyEffect::withArguments)),
    DEFAULT(
            Group.CALL,
            ValueType.NAMES,
            "PARAM,…",
            "Uses a parameter's default, or null if it has no default.",
            ofCall(KeyEffect::withDefaults)),
    NO_MATCH(
            Group.CALL,
            "Turns off the matching of fields to parameters by name, so that only --map and --arg count.",
            ofCall(ifOn(Step.OfCall::noMatch))),
    AS(
            Group.CALL,
            ValueType.PAIRS,
            "PARAM=FIELD",
            "Names the field for an OUT parameter's value.",
            ofCall(passingPairs(Step.OfCall::as))),
    KIND(
            Group.CALL,
            "Chooses between a procedure and a function of one name.",
            List.of("procedure", "function"),
            ofCall(passingText((call, kind) -> kind.equals("function") ? call.function() : call.procedure()))),
    TYPES(
            Group.CALL,
            ValueType.NAMES,
            "TYPE,…",
            "Chooses the overload that is nearest to these argument types. * stands for the field's own type.",
            ofCall(passing(JobSettings::array, Step.OfCall::types))),
    PARAM(
            Group.CALL,
            ValueType.TEXTS,
            "NAME:DIRECTION:TYPE",
            "Declares the next parameter by hand, for a routine that the catalog does not describe.",
            ofCall(passing(JobSettings::array, Step.OfCall::params))),
    RESULT(
            Group.CALL,
            ValueType.TEXT,
            "NAME",
            "The field for a scalar result; '' drops it. Default: result.",
            ofCall(passingText(Step.OfCall::result))),
    RESULT_TYPE(
            Group.CALL,
            ValueType.TEXT,
            "TYPE",
            "Converts a scalar result, or with --param declares it.",
            ofCall(passingText(Step.OfCall::resultType))),
    RESULT_SET(
            Group.CALL,
            ValueType.NUMBER,
            "N",
            "Which result set to use. Default: 1.",
            ofCall(passing(JobSettings::cappedInt, Step.OfCall::resultSet))),
    NEST(
            Group.ROWS,
            ValueType.NAMES,
            "A,B",
            "One row per call, with each result set as an array in these fields.",
            ofCall(passing(JobSettings::array, Step.OfCall::nest))),
    FIELD(
            Group.ROWS,
            ValueType.TEXTS,
            "NAME[:TYPE[:FORMAT]]",
            "A result column to keep; '' keeps none.",
            ofCall(KeyEffect::withColumns)),
    KEEP_EMPTY(Group.ROWS, "Outputs one row with nulls for an empty result set.", ofCall(ifOn(Step.OfCall::keepEmpty))),
    IF_EMPTY(
            Group.SELECT,
            "What becomes of a row for which the select finds nothing. Default: fail if a step follows, else drop.",
            List.of("fail", "drop")),
    UNNEST(Group.CALL, "Outputs a row for each element of a returned array.", ofCall(ifOn(Step.OfCall::unnest))),
    OUT_VALUES(
            Group.CALL,
            "Whether OUT values are added to each result row, or come in one last row. Default: each.",
            List.of("each", "last"),
            ofCall(ifChosen("last", Step.OfCall::outValuesLast))),

    SQL(Group.SCRIPT, ValueType.SQL, "TEXT", "One script for all rows, with :field bound as a value."),
    FILE(Group.SCRIPT, ValueType.PATH, "FILE", "Reads the one script for all rows from this file."),
    SQL_FIELD(Group.SCRIPT, ValueType.TEXT, "FIELD", "The field that holds each row's script."),
    FROM_FILE(
            Group.SCRIPT, "The field of --sql-field holds the path of the script's file, relative to the input file."),
    SQL_DIR(
            Group.SCRIPT,
            ValueType.PATH,
            "FOLDER",
            "The folder that the script files must be in. Default: the input file's folder."),
    SINGLE(Group.SCRIPT, "Sends a script whole, instead of a statement at a time."),
    COUNTS(
            Group.SCRIPT,
            ValueType.NAMES,
            "COUNT[=NAME],…",
            "Picks and renames the fields inserted, updated, deleted and read."),

    WHEN(
            Group.CONDITIONS,
            ValueType.SQL,
            "CONDITION",
            "Runs the step only if this SQL, with :field, is true.",
            ofStep(passingText(Step::when))),
    FAIL_IF(
            Group.CONDITIONS,
            ValueType.SQL,
            "CONDITION",
            "Fails the row, and rolls it back, if this SQL is true after the step.",
            ofStep(passingText(Step::failIf))),
    FAIL_MESSAGE(
            Group.CONDITIONS,
            ValueType.TEXT,
            "TEXT",
            "The error message for --fail-if, with {field} for a value.",
            ofStep(passingText(Step::failMessage))),
    KEEP_IF(
            Group.CONDITIONS,
            ValueType.SQL,
            "CONDITION",
            "Keeps an output row of the step only if this SQL is true.",
            ofStep(passingText(Step::keepIf))),
    SAY(
            Group.CONDITIONS,
            ValueType.TEXT,
            "TEXT",
            "Logs this text for each output row of the step, with {field} for a value.",
            ofStep(passingText(Step::say))),

    IN(
            Group.INPUT,
            ValueType.PATHS,
            "FILE",
            "The rows: a file, a folder, a pattern with * or ?, or - for standard input. It may be repeated. Without any input, the step runs once."),
    FILE_FIELD(Group.INPUT, ValueType.TEXT, "NAME", "Adds a field with the name of each row's file."),
    MIN_AGE(
            Group.INPUT,
            ValueType.DECIMAL,
            "SECONDS",
            "Skips a folder's files that are younger than this, until a later run."),
    ALLOW_DUPLICATES(Group.INPUT, "Runs a folder's new file even if it repeats the rows of another."),
    ARCHIVE(Group.INPUT, ValueType.PATH, "DIR", "Moves each file of the folder here once it is done."),
    QUARANTINE(Group.INPUT, ValueType.PATH, "DIR", "Moves a faulty file of the folder here, and runs the other files."),
    QUERY(Group.INPUT, ValueType.SQL, "SQL", "A query, or a call that returns rows, as the input."),
    QUERY_DB(Group.INPUT, ValueType.TEXT, "DB", "Runs the query on another connection."),
    TIMES(Group.INPUT, ValueType.NUMBER, "N", "This many rows without fields, as the input."),
    ERROR_IF_EMPTY(Group.INPUT, "Fails if the input has no rows.", ofJob(ifOn(Job::errorIfEmpty))),
    IN_FORMAT(
            Group.INPUT,
            "The input's format, for a file without a recognised extension. Default: csv.",
            FileFormat.lowerCaseNames()),
    DELIMITER(
            Group.INPUT,
            ValueType.TEXT,
            "CHAR",
            "The CSV delimiter, such as ';' or tab. Default: found from the header."),
    QUOTE(Group.INPUT, ValueType.TEXT, "CHAR", "The CSV quote character, or none. Default: a double quote."),
    ESCAPE(
            Group.INPUT,
            ValueType.TEXT,
            "CHAR",
            "The character that escapes a quote or delimiter inside a CSV cell, such as a backslash."),
    ENCODING(
            Group.INPUT,
            ValueType.TEXT,
            "NAME",
            "The encoding of text input that has no byte order mark. Default: UTF-8."),
    HEADER_ROW(Group.INPUT, ValueType.NUMBER, "N", "The line of the header. Default: found below any title."),
    HEADER_LINES(Group.INPUT, ValueType.NUMBER, "N", "The header has this many lines, whose names are joined."),
    NO_HEADER(Group.INPUT, "There is no header: the fields are column1, column2, …."),
    ROW_NAMES(Group.INPUT, "Each row begins with a cell that the header lacks, as R writes it. Its field is column1."),
    PAD_ROWS(Group.INPUT, "Fills a row that has too few cells with nulls, instead of failing it."),
    SKIP_FOOTER(Group.INPUT, ValueType.NUMBER, "N", "Skips the last N lines of each file, such as a row of totals."),
    NULL(
            Group.INPUT,
            ValueType.TEXTS,
            "TEXT",
            "A cell's text that means null. An empty cell without quotes always means null."),
    SHEET(Group.INPUT, ValueType.TEXT, "NAME", "The workbook's sheet, by name or number. Default: the first."),
    HIDDEN_ROWS(
            Group.INPUT,
            "What becomes of a sheet's hidden or filtered rows. Default: the workbook is refused.",
            List.of("take", "skip")),
    LOCALE(
            Group.INPUT,
            ValueType.TEXT,
            "TAG",
            "How the input writes numbers and dates, such as de or en-US.",
            ofJob(passingText(Job::locale))),
    DATE_FORMAT(
            Group.INPUT,
            ValueType.TEXT,
            "PATTERN",
            "How the input writes dates, such as dd/MM/yyyy.",
            ofJob(passingText(Job::dateFormat))),
    PER(
            Group.INPUT,
            ValueType.NAMES,
            "FIELD,…",
            "Makes one call for neighbouring rows that agree in these fields.",
            ofJob(passing(JobSettings::array, Job::per))),
    FROM_ROW(
            Group.INPUT,
            ValueType.NUMBER,
            "K",
            "Starts at this row. The first data row is 1.",
            ofJob(passing(JobSettings::number, Job::fromRow))),
    LIMIT(
            Group.INPUT,
            ValueType.NUMBER,
            "N",
            "Takes at most this many rows.",
            ofJob(passing(JobSettings::number, Job::limit))),
    SKIP_ROWS(
            Group.INPUT,
            ValueType.TEXT,
            "K,K-L",
            "Skips these rows, such as 7,12-40.",
            ofJob(passingText(Job::skipRows))),

    OUT(Group.OUTPUT, ValueType.PATH, "FILE", "Where the rows go. Default: standard output."),
    FORMAT(
            Group.OUTPUT,
            "The output's format, for a file without a recognised extension. Default: a table on a terminal, else csv.",
            Stream.concat(FileFormat.lowerCaseNames().stream(), Stream.of("table"))
                    .toList()),
    OUT_TABLE(Group.OUTPUT, ValueType.TEXT, "TABLE", "Inserts the rows into this table, by column name."),
    OUT_DB(Group.OUTPUT, ValueType.TEXT, "DB", "The database of --out-table, if that is not the job's database."),
    SPREADSHEET_SAFE(Group.OUTPUT, "Puts ' before CSV text that a spreadsheet would run as a formula."),
    OUT_DELIMITER(Group.OUTPUT, ValueType.TEXT, "CHAR", "The delimiter of CSV output. Default: a comma."),
    OUT_QUOTE(
            Group.OUTPUT,
            ValueType.TEXT,
            "CHAR",
            "The quote character of the CSV output, or none. Default: a double quote."),
    OUT_ENCODING(Group.OUTPUT, ValueType.TEXT, "NAME", "The encoding of the CSV output. Default: UTF-8."),
    OUT_STYLE(
            Group.OUTPUT,
            ValueType.NAMES,
            "STYLE,…",
            "How CSV output differs from the usual: crlf, no-header, quote-all."),
    MAKE_FOLDERS(Group.OUTPUT, "Creates the folders of the output files, if they are missing."),
    GROUP(
            Group.OUTPUT,
            "Which output rows share a file, with a {field} in --out: the rows of one input row (always), or none (never). Default: auto, one file for all.",
            List.of("auto", "always", "never")),
    APPEND(Group.OUTPUT, "Adds to the output files instead of replacing them."),
    NO_RESULT_OUT(
            Group.OUTPUT,
            ValueType.PATH,
            "FILE",
            "Writes the input row of each call that returned nothing to this file."),
    STATS(
            Group.OUTPUT,
            ValueType.PATH,
            "FILE",
            "Writes the run's statistics to this file as JSON, also after a failure."),
    REPORT(
            Group.OUTPUT,
            ValueType.PATH,
            "FILE.html",
            "Writes what the run did, or would do, as one web page, also after a failure."),
    SUM(
            Group.OUTPUT,
            ValueType.TEXTS,
            "FIELD",
            "Adds up this input field exactly, for the rows read, done and rejected. It may be repeated.",
            ofJob(passing(JobSettings::array, Job::sum))),
    QUIET(Group.OUTPUT, "Leaves out notes, progress and the summary. Errors and the server's notices still show."),
    LOG(
            Group.OUTPUT,
            "Whether standard error has text for people, or a JSON object on each line. Default: text.",
            List.of("text", "json")),

    COMMIT(
            Group.TRANSACTIONS,
            ValueType.TEXT,
            "auto|N|end",
            "Commits each row (auto), every N rows, or once at the end. Default: auto.",
            ofJob(passingText(KeyEffect::withCommit))),
    DRY_RUN(Group.TRANSACTIONS, "Runs every row, shows the output, and rolls back.", ofJob(ifOn(Job::dryRun))),
    BATCH(
            Group.TRANSACTIONS,
            ValueType.NUMBER,
            "N",
            "Calls per round trip. Default: batches size themselves.",
            ofJob(passing(JobSettings::cappedInt, Job::batch))),
    REJECTS(
            Group.TRANSACTIONS,
            ValueType.PATH,
            "FILE",
            "Writes failing rows to this file, and continues with the next row."),
    MAX_REJECTS(
            Group.TRANSACTIONS,
            ValueType.TEXT,
            "N|PERCENT",
            "Stops the run if more than N rows are rejected, or more than a percentage of the input's rows, written with a percent sign.",
            ofJob(passingText(KeyEffect::withMaxRejects))),
    ON_ERROR(
            Group.TRANSACTIONS,
            ValueType.PAIRS,
            "CODE=ACTION",
            "What an error does, by SQLSTATE, class or the database's number: reject, retry or stop.",
            ofJob(passingPairs(Job::onError))),
    RETRIES(
            Group.TRANSACTIONS,
            ValueType.NUMBER,
            "N",
            "How often to retry after a deadlock, a lock timeout or the like. Default: 3.",
            ofJob(passing(JobSettings::cappedInt, Job::retries))),
    TIMEOUT(
            Group.TRANSACTIONS,
            ValueType.DECIMAL,
            "SECONDS",
            "How long each call may take.",
            ofJob(passing(JobSettings::seconds, Job::timeout))),
    ON_STOP(
            Group.TRANSACTIONS,
            "At Ctrl-C or SIGTERM: cancel and wait, or drop the connection. Default: cancel.",
            List.of("cancel", "abort"),
            ofJob(ifChosen("abort", Job::abortOnStop))),
    CHECKPOINT(
            Group.TRANSACTIONS,
            ValueType.TEXT,
            "NAME",
            "Names the checkpoint, so that the same command resumes by itself, and does not run again once finished.",
            ofJob(passingText(Job::checkpoint))),
    NO_CHECKPOINT(
            Group.TRANSACTIONS, "Keeps no record of the run, so that nothing stops its files from being run twice."),
    RESUME(Group.TRANSACTIONS, "Resumes the last run of this command, if it did not finish.", ofJob(ifOn(Job::resume))),
    RETRY_REJECTS(
            Group.TRANSACTIONS,
            "Retries the rows that the last run rejected, as the input has them now, and then runs any rows that are left.",
            ofJob(ifOn(Job::retryRejects))),
    ONCE_PER(
            Group.TRANSACTIONS,
            ValueType.NAMES,
            "FIELD,…",
            "Records these fields as a key in the checkpoint, and skips rows whose key is already recorded.",
            ofJob(passing(JobSettings::array, Job::oncePer))),
    START_OVER(
            Group.TRANSACTIONS,
            "Forgets the checkpoint first, so that every row runs again.",
            ofJob(ifOn(Job::startOver))),
    RECONNECT(
            Group.TRANSACTIONS,
            ValueType.DECIMAL,
            "SECONDS",
            "Tries for this long to replace a lost connection, and then continues.",
            ofJob(passing(JobSettings::seconds, Job::reconnect))),
    PARALLEL(
            Group.TRANSACTIONS,
            ValueType.NUMBER,
            "N",
            "Uses this many connections. The output keeps the input's order.",
            ofJob(passing(JobSettings::cappedInt, Job::parallel))),
    KEY(
            Group.TRANSACTIONS,
            ValueType.TEXT,
            "FIELD",
            "Under --parallel, rows with one value of this field run in order on one connection.",
            ofJob(passingText(Job::key))),

    RATE(
            Group.THROTTLING,
            ValueType.DECIMAL,
            "N",
            "Throttles the run to this many calls a second.",
            ofJob(passing(JobSettings::decimal, (job, rate) -> job.rate(rate.doubleValue())))),
    PAUSE_WHILE(
            Group.THROTTLING,
            ValueType.SQL,
            "SQL",
            "Pauses the run between transactions while this query returns true.",
            ofJob(passingText(Job::pauseWhile))),

    VAR(Group.TEMPLATES, ValueType.PAIRS, "NAME=VALUE", "Sets a variable for the templates."),
    ENVIRONMENT(
            Group.TEMPLATES,
            ValueType.TEXTS,
            "NAME|FILE",
            "Passes a pipeline the variables of a Hop environment, or of a .json or .properties file.");

    /**
     * The section to which a setting belongs, which decides its heading in the help and the commands and steps that
     * accept it.
     */
    public enum Group {
        CALL,
        /** These settings shape the result rows of a call or a select. */
        ROWS,
        SELECT,
        SCRIPT,
        CONDITIONS,
        DATABASE,
        INPUT,
        OUTPUT,
        TRANSACTIONS,
        THROTTLING,
        /** These flags have no job key. A job file uses its {@code variables} section instead. */
        TEMPLATES;

        public boolean isStepLevel() {
            return this == CALL || this == ROWS || this == SELECT || this == SCRIPT || this == CONDITIONS;
        }

        /** Returns whether the group's keys apply to a step of this kind, such as "call". */
        public boolean appliesToStepKind(String kind) {
            return switch (this) {
                case CALL -> kind.equals("call");
                case ROWS -> kind.equals("call") || kind.equals("select");
                case SELECT -> kind.equals("select");
                case SCRIPT -> kind.equals("script");
                case CONDITIONS -> true;
                default -> false;
            };
        }
    }

    /** The type of a setting's value. */
    public enum ValueType {
        SWITCH,
        TEXT,
        /**
         * The value is SQL text, in which each template value is escaped so that it stays inside the surrounding
         * quotes.
         */
        SQL,
        CHOICE,
        NUMBER,
        DECIMAL,
        PATH,
        PATHS,
        TEXTS,
        /** The value is a list, which a flag separates with commas. */
        NAMES,
        PAIRS;

        public boolean isRepeatable() {
            return this == PATHS || this == TEXTS || this == NAMES || this == PAIRS;
        }
    }

    private final Group group;
    private final ValueType valueType;
    private final String label;
    private final String help;

    @SuppressWarnings("ImmutableEnumChecker") // Its functions hold no state.
    private final KeyEffect effect;

    JobKey(Group group, ValueType valueType, String label, String help, KeyEffect effect) {
        this.group = group;
        this.valueType = valueType;
        this.label = label;
        this.help = help;
        this.effect = effect;
    }

    JobKey(Group group, ValueType form, String label, String help) {
        this(group, form, label, help, KeyEffect.NONE);
    }

    JobKey(Group group, String help, KeyEffect effect) {
        this(group, ValueType.SWITCH, "", help, effect);
    }

    JobKey(Group group, String help) {
        this(group, help, KeyEffect.NONE);
    }

    JobKey(Group group, String help, List<String> choices, KeyEffect effect) {
        this(group, ValueType.CHOICE, String.join("|", choices), help, effect);
    }

    JobKey(Group group, String help, List<String> choices) {
        this(group, help, choices, KeyEffect.NONE);
    }

    /** Returns the name of the setting in a job file, which is also the flag without its dashes. */
    public String keyName() {
        return Words.lower(name()).replace('_', '-');
    }

    @Override
    public String key() {
        return keyName();
    }

    public String flag() {
        return "--" + keyName();
    }

    public Group group() {
        return group;
    }

    public ValueType valueType() {
        return valueType;
    }

    /** Returns the placeholder for the value in the help, such as FILE. */
    public String label() {
        return label;
    }

    public String help() {
        return help;
    }

    public List<String> choices() {
        return List.of(label.split("\\|", -1));
    }

    public KeyEffect effect() {
        return effect;
    }
}
