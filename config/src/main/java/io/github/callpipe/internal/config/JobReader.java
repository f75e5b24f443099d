package io.github.callpipe.internal.config;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Database;
import io.github.callpipe.Job;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.SqlSyntax;
import io.github.callpipe.Step;
import io.github.callpipe.internal.config.template.Table;
import io.github.callpipe.internal.shared.Secrets;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a job's text into a {@link JobPlan}, and records every problem that it finds. */
final class JobReader {
    static final List<String> HOOKS = Stream.of(Hook.values()).map(Hook::word).toList();
    static final List<String> OWN_KEYS =
            List.of("name", "connections", "variables", "rows", "steps", "sources", "targets", "hooks");
    private static final List<String> INPUTS = List.of("in", "query", "rows", "times");

    /**
     * Supplies what only the database can tell. Before connecting, a job is read with placeholder values, to find its
     * errors early.
     */
    interface Facts {
        String productName(ConnectionSpec db, Settings settings);

        SqlSyntax syntax(ConnectionSpec db, Settings settings);
    }

    static final Facts GUESSES = new Facts() {
        @Override
        public String productName(ConnectionSpec db, Settings settings) {
            return "a database that has not been asked yet";
        }

        @Override
        public SqlSyntax syntax(ConnectionSpec db, Settings settings) {
            return SqlSyntax.STANDARD;
        }
    };

    private final JobText text;
    private final Node root;
    private final Findings findings;
    private final Surroundings around;
    private final Facts facts;
    private final Map<String, Object> variables;
    private final Templates templates;
    private final Settings settings = new Settings();

    JobReader(JobText text, Surroundings around, ZonedDateTime start, long runId, Facts facts) {
        this.text = text;
        this.root = text.root;
        this.findings = text.findings;
        this.around = around;
        this.facts = facts;
        this.variables = builtIn(around, start, text.name(), runId);
        this.templates = new Templates(variables, findings);
    }

    static Map<String, Object> builtIn(Surroundings around, ZonedDateTime start, String name, long runId) {
        LocalDateTime utc = LocalDateTime.ofInstant(start.toInstant(), ZoneOffset.UTC);
        return new HashMap<>(Map.of(
                "env", around.environment(),
                "action", name,
                "batch_instance_id", runId,
                "schedule_date", start.toLocalDate(),
                "module_start_date", start.toLocalDate(),
                "module_start_timestamp", start.toLocalDateTime(),
                "module_utc_start_date", utc.toLocalDate(),
                "module_utc_start_timestamp", utc));
    }

    /**
     * Returns whether the name is taken in templates, as a built-in variable or as a keyword of the template language.
     */
    static boolean isReserved(String name) {
        return name.matches(
                "env|action|batch_instance_id|schedule_date|module_\\w+|connection_id|database_product_name|sources|target\\w*|true|false|gte?|lte?|as|in|using");
    }

    static String db(Settings settings, Surroundings around) {
        String named = around.environment().getOrDefault("CALLPIPE_DB", "");
        return settings.text(
                Key.DB, named.isBlank() ? requireNonNullElse(Database.urlFrom(around.environment()), "") : named);
    }

    /** Returns the job keys that a flag overrides in addition to its own key. */
    static List<String> rivals(Key flag) {
        return switch (flag.word()) {
            case "in" -> List.of("query", "query-db", "rows", "times");
            case "times" -> List.of("in", "query", "query-db", "rows");
            case "query" -> List.of("in", "rows", "times");
            case "out" -> List.of("out-table", "out-db");
            case "out-table" -> List.of("out");
            default -> List.of();
        };
    }

    static List<Key> jobKeys() {
        return Stream.of(Key.values())
                .filter(key -> !key.group().isOfStep() && key.group() != Key.Group.TEMPLATES)
                .toList();
    }

    /** Reads a job, or throws a refusal that lists all of its problems. */
    static JobPlan sound(JobText text, Surroundings around, ZonedDateTime start, Facts facts) {
        JobPlan plan = new JobReader(text, around, start, start.toInstant().toEpochMilli(), facts).read();
        if (plan == null || !text.findings.list().isEmpty()) {
            throw text.findings.refusal();
        }
        return plan;
    }

    /** Returns the settings that have been read so far. */
    Settings settings() {
        return settings;
    }

    /** Returns null if the job's problems are too severe to build a plan. */
    @Nullable
    JobPlan read() {
        if (root.isNull() && !findings.list().isEmpty()) {
            return null;
        }
        Map<String, Node> members = findings.members(
                root,
                "a job",
                Stream.concat(OWN_KEYS.stream(), jobKeys().stream().map(Key::word))
                        .toList());
        text.flags.all().keySet().forEach(flag -> rivals(flag).forEach(members::remove));
        readVariables();
        ConnectionBook book = new ConnectionBook(root.get("connections"), templates, findings, around.environment());
        readSettings(members, key -> key.group() == Key.Group.DATABASE, () -> SqlSyntax.STANDARD);
        List<Table> sources = tables("sources");
        List<Table> targets = tables("targets");
        ConnectionSpec db = findings.attempt(root.get("db").line(), () -> book.get(chosen(sources, targets)));
        Stream.concat(sources.stream(), targets.stream())
                .forEach(table -> findings.attempt(table.line(), () -> book.get(table.db())));
        describe(db, sources, targets);

        readSettings(members, key -> key.group() != Key.Group.DATABASE && key != Key.QUERY, () -> SqlSyntax.STANDARD);
        String queryDb = settings.text(Key.QUERY_DB);
        ConnectionSpec ofQuery =
                queryDb == null ? db : findings.attempt(root.get("query-db").line(), () -> book.get(queryDb));
        readSettings(members, key -> key == Key.QUERY, () -> syntax(ofQuery));
        checkEnds(members);

        StepReader steps = new StepReader(text, templates, settings, () -> syntax(db));
        List<Step> named = steps.read();
        Map<Hook, String> hooks = db == null ? new EnumMap<>(Hook.class) : hooks(db);
        readHooks(root.get("hooks"), findings, db, hooks);
        List<Map<?, ?>> rows = members.containsKey("rows") ? rows() : null;
        Job job = KeyEffect.each(Job.of(named), hooks, (made, hook) -> made.hook(hook.getKey(), hook.getValue()));
        boolean sound = findings.attempt(0, () -> Jobs.job(job, settings)) != null;

        String outDb = settings.text(Key.OUT_DB);
        ConnectionSpec ofTable =
                outDb == null ? db : findings.attempt(root.get("out-db").line(), () -> book.get(outDb));
        String table = settings.text(Key.OUT_TABLE);
        return db == null || ofTable == null || !sound
                ? null
                : new JobPlan(
                        table != null && ofTable.id().equals(db.id()) ? job.outTable(table) : job,
                        named.size(),
                        hooks,
                        steps.used(),
                        settings,
                        db,
                        rows,
                        sources,
                        targets,
                        steps.lines(),
                        book::get,
                        this::hooks);
    }

    private SqlSyntax syntax(@Nullable ConnectionSpec db) {
        return db == null ? SqlSyntax.STANDARD : facts.syntax(db, settings);
    }

    /** Reads the variables in order, so that each can use the earlier ones. */
    private void readVariables() {
        Map<String, @Nullable Object> given = text.flags.pairs(Key.VAR);
        given.forEach((name, value) -> variables.put(name, String.valueOf(value)));
        findings.mapping(root.get("variables"), "variables").forEach((name, node) -> {
            // A number other than a plain integer is read as text, so that it keeps its digits as written.
            Object value = given.containsKey(name)
                    ? null
                    : node.value() instanceof String word && !word.matches("true|false|0|-?[1-9]\\d{0,17}")
                            ? templates.text(node, name)
                            : templates.data(node, name);
            if (value != null) {
                variables.put(name, value);
            }
        });
        Optional.ofNullable(templates.text(root.get("name"), "name")).ifPresent(name -> variables.put("action", name));
    }

    private void readSettings(Map<String, Node> members, Predicate<Key> wanted, Supplier<SqlSyntax> syntax) {
        SettingsReader reader = new SettingsReader(text, templates, syntax);
        for (Key key : jobKeys()) {
            if (wanted.test(key) && members.containsKey(key.word()) && !text.flags.has(key)) {
                reader.read(key, members.get(key.word()), settings);
            }
        }
        settings.override(text.flags, key -> wanted.test(key) && !key.group().isOfStep());
    }

    private List<Table> tables(String key) {
        List<Table> tables = new ArrayList<>();
        for (Node item : root.get(key).items()) {
            boolean bare = item.value() instanceof String;
            if (!bare
                    && !findings.members(item, "one of the " + key, List.of("db", "table"))
                            .containsKey("table")) {
                findings.add(item.line(), "Each of the " + key + " needs a table.");
            }
            String table = templates.text(bare ? item : item.get("table"), "table");
            if (table != null) {
                tables.add(new Table(
                        requireNonNullElse(templates.text(item.get("db"), "db"), db(settings, around)),
                        table,
                        item.line()));
            }
        }
        return tables;
    }

    private String chosen(List<Table> sources, List<Table> targets) {
        List<String> ofSources = sources.stream().map(Table::db).distinct().toList();
        List<String> ofTargets = targets.stream().map(Table::db).distinct().toList();
        if (ofSources.size() > 1 || ofTargets.size() > 1) {
            return db(settings, around);
        }
        String chosen = Stream.concat(ofSources.stream(), ofTargets.stream())
                .findFirst()
                .orElse(db(settings, around));
        if (facts == GUESSES && text.flags.has(Key.DB) && !chosen.equals(text.flags.text(Key.DB))) {
            around.note("The job runs on " + Secrets.removeFromAddress(chosen) + ", where its "
                    + (sources.isEmpty() ? "targets" : "sources") + " are, not on --db.");
        }
        return chosen;
    }

    private void describe(@Nullable ConnectionSpec db, List<Table> sources, List<Table> targets) {
        variables.putIfAbsent("connection_id", db == null ? "" : db.id());
        variables.putIfAbsent("database_product_name", db == null ? "" : facts.productName(db, settings));
        variables.putIfAbsent("sources", sources);
        variables.putIfAbsent("targets", targets);
        if (targets.size() == 1) {
            variables.putIfAbsent("target", targets.get(0));
            variables.putIfAbsent("target_schema", targets.get(0).schema());
            variables.putIfAbsent("target_table", targets.get(0).name());
        }
    }

    private void checkEnds(Map<String, Node> members) {
        List<String> given = INPUTS.stream()
                .filter(key -> members.containsKey(key)
                        || text.flags.all().keySet().stream()
                                .anyMatch(flag -> flag.word().equals(key)))
                .toList();
        if (given.size() > 1) {
            findings.add(
                    root.get(given.get(1)).line(),
                    "A job has one input, not both " + given.get(0) + " and " + given.get(1) + ".");
        }
        if (settings.has(Key.OUT_DB) && !settings.has(Key.OUT_TABLE)) {
            findings.add(root.get("out-db").line(), Key.OUT_DB, " needs ", Key.OUT_TABLE, ".");
        }
        if (settings.has(Key.QUERY_DB) && !given.contains("query")) {
            findings.add(root.get("query-db").line(), Key.QUERY_DB, " needs a query.");
        }
    }

    private Map<Hook, String> hooks(ConnectionSpec db) {
        Map<Hook, String> hooks = new EnumMap<>(Hook.class);
        readHooks(db.hooks(), db.file(), db, hooks);
        return hooks;
    }

    /** Adds hooks to the map. An empty hook removes an earlier hook of the same kind. */
    private void readHooks(Node node, Findings file, @Nullable ConnectionSpec db, Map<Hook, String> hooks) {
        file.members(node, "hooks", HOOKS).forEach((word, template) -> {
            Hook hook = List.of(Hook.values()).get(HOOKS.indexOf(word));
            String sql = templates.in(file).sql(template, word, () -> syntax(db));
            hooks.compute(hook, (same, earlier) -> sql == null || sql.isBlank() ? null : sql);
        });
    }

    private List<Map<?, ?>> rows() {
        List<Map<?, ?>> rows = new ArrayList<>();
        for (Node row : root.get("rows").items()) {
            if (row.data() instanceof Map<?, ?> fields) {
                rows.add(fields);
            } else {
                findings.add(row.line(), "A row is a mapping, such as {id: 1}.");
            }
        }
        return rows;
    }
}
