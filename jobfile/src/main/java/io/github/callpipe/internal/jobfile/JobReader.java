package io.github.callpipe.internal.jobfile;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.Database;
import io.github.callpipe.Job;
import io.github.callpipe.Job.Hook;
import io.github.callpipe.SqlSyntax;
import io.github.callpipe.Step;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.jobfile.settings.KeyEffect;
import io.github.callpipe.internal.jobfile.template.JobTableReference;
import io.github.callpipe.internal.message.Secrets;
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

/** Reads a job's text into a {@link RenderedJob}, and records every problem that it finds. */
final class JobReader {
    static final List<String> HOOKS = Stream.of(Hook.values()).map(Hook::word).toList();
    static final List<String> STRUCTURAL_KEYS =
            List.of("name", "connections", "variables", "rows", "steps", "sources", "targets", "hooks");
    private static final List<String> INPUT_KEYS = List.of("in", "query", "rows", "times");

    /**
     * Supplies what only the database can tell. Before connecting, a job is read with placeholder values, to find its
     * errors early.
     */
    interface DatabaseFacts {
        String productName(ConnectionSpec db, JobSettings settings);

        SqlSyntax syntax(ConnectionSpec db, JobSettings settings);
    }

    static final DatabaseFacts PLACEHOLDER_FACTS = new DatabaseFacts() {
        @Override
        public String productName(ConnectionSpec db, JobSettings settings) {
            return "a database that has not been asked yet";
        }

        @Override
        public SqlSyntax syntax(ConnectionSpec db, JobSettings settings) {
            return SqlSyntax.STANDARD;
        }
    };

    private final JobText text;
    private final YamlNode root;
    private final JobProblems jobProblems;
    private final JobHost host;
    private final DatabaseFacts databaseFacts;
    private final Map<String, Object> variables;
    private final TemplateRenderer templateRenderer;
    private final JobSettings settings = new JobSettings();

    JobReader(JobText text, JobHost host, ZonedDateTime start, long runId, DatabaseFacts databaseFacts) {
        this.text = text;
        this.root = text.root;
        this.jobProblems = text.findings;
        this.host = host;
        this.databaseFacts = databaseFacts;
        this.variables = builtInVariables(host, start, text.name(), runId);
        this.templateRenderer = new TemplateRenderer(variables, jobProblems);
    }

    static Map<String, Object> builtInVariables(JobHost around, ZonedDateTime start, String name, long runId) {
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

    static String defaultConnection(JobSettings settings, JobHost around) {
        String named = around.environment().getOrDefault("CALLPIPE_DB", "");
        return settings.text(
                JobKey.DB, named.isBlank() ? requireNonNullElse(Database.urlFrom(around.environment()), "") : named);
    }

    /** Returns the job keys that a flag overrides in addition to its own key. */
    static List<String> keysOverriddenBy(JobKey flag) {
        return switch (flag.keyName()) {
            case "in" -> List.of("query", "query-db", "rows", "times");
            case "times" -> List.of("in", "query", "query-db", "rows");
            case "query" -> List.of("in", "rows", "times");
            case "out" -> List.of("out-table", "out-db");
            case "out-table" -> List.of("out");
            default -> List.of();
        };
    }

    static List<JobKey> jobKeys() {
        return Stream.of(JobKey.values())
                .filter(key -> !key.group().isStepLevel() && key.group() != JobKey.Group.TEMPLATES)
                .toList();
    }

    /** Reads a job, or throws a refusal that lists all of its problems. */
    static RenderedJob readOrRefuse(JobText text, JobHost around, ZonedDateTime start, DatabaseFacts databaseFacts) {
        RenderedJob plan = new JobReader(text, around, start, start.toInstant().toEpochMilli(), databaseFacts).read();
        if (plan == null || !text.findings.list().isEmpty()) {
            throw text.findings.toRefusal();
        }
        return plan;
    }

    /** Returns the settings that have been read so far. */
    JobSettings settings() {
        return settings;
    }

    /** Returns null if the job's problems are too severe to build a plan. */
    @Nullable
    RenderedJob read() {
        if (root.isNull() && !jobProblems.list().isEmpty()) {
            return null;
        }
        Map<String, YamlNode> members = jobProblems.allowedMembers(
                root,
                "a job",
                Stream.concat(STRUCTURAL_KEYS.stream(), jobKeys().stream().map(JobKey::keyName))
                        .toList());
        text.flags.all().keySet().forEach(flag -> keysOverriddenBy(flag).forEach(members::remove));
        readVariables();
        ConnectionResolver book =
                new ConnectionResolver(root.get("connections"), templateRenderer, jobProblems, host.environment());
        readSettings(members, key -> key.group() == JobKey.Group.DATABASE, () -> SqlSyntax.STANDARD);
        List<JobTableReference> sources = readTables("sources");
        List<JobTableReference> targets = readTables("targets");
        ConnectionSpec db =
                jobProblems.runOrRecord(root.get("db").line(), () -> book.get(chooseConnection(sources, targets)));
        Stream.concat(sources.stream(), targets.stream())
                .forEach(jobTableReference ->
                        jobProblems.runOrRecord(jobTableReference.line(), () -> book.get(jobTableReference.db())));
        addDatabaseVariables(db, sources, targets);

        readSettings(
                members, key -> key.group() != JobKey.Group.DATABASE && key != JobKey.QUERY, () -> SqlSyntax.STANDARD);
        String queryDb = settings.text(JobKey.QUERY_DB);
        ConnectionSpec ofQuery = queryDb == null
                ? db
                : jobProblems.runOrRecord(root.get("query-db").line(), () -> book.get(queryDb));
        readSettings(members, key -> key == JobKey.QUERY, () -> syntax(ofQuery));
        checkInputAndOutput(members);

        StepReader steps = new StepReader(text, templateRenderer, settings, () -> syntax(db));
        List<Step> named = steps.read();
        Map<Hook, String> hooks = db == null ? new EnumMap<>(Hook.class) : hooks(db);
        readHooks(root.get("hooks"), jobProblems, db, hooks);
        List<Map<?, ?>> rows = members.containsKey("rows") ? readInlineRows() : null;
        Job job = KeyEffect.each(Job.of(named), hooks, (made, hook) -> made.hook(hook.getKey(), hook.getValue()));
        boolean sound = jobProblems.runOrRecord(0, () -> JobFactory.applyJobSettings(job, settings)) != null;

        String outDb = settings.text(JobKey.OUT_DB);
        ConnectionSpec ofTable =
                outDb == null ? db : jobProblems.runOrRecord(root.get("out-db").line(), () -> book.get(outDb));
        String table = settings.text(JobKey.OUT_TABLE);
        return db == null || ofTable == null || !sound
                ? null
                : new RenderedJob(
                        table != null && ofTable.id().equals(db.id()) ? job.outTable(table) : job,
                        named.size(),
                        hooks,
                        steps.usedStepKeys(),
                        settings,
                        db,
                        rows,
                        sources,
                        targets,
                        steps.lineByStepName(),
                        book::get,
                        this::hooks);
    }

    private SqlSyntax syntax(@Nullable ConnectionSpec db) {
        return db == null ? SqlSyntax.STANDARD : databaseFacts.syntax(db, settings);
    }

    /** Reads the variables in order, so that each can use the earlier ones. */
    private void readVariables() {
        Map<String, @Nullable Object> given = text.flags.pairs(JobKey.VAR);
        given.forEach((name, value) -> variables.put(name, String.valueOf(value)));
        jobProblems.expectMapping(root.get("variables"), "variables").forEach((name, node) -> {
            // A number other than a plain integer is read as text, so that it keeps its digits as written.
            Object value = given.containsKey(name)
                    ? null
                    : node.value() instanceof String word && !word.matches("true|false|0|-?[1-9]\\d{0,17}")
                            ? templateRenderer.renderText(node, name)
                            : templateRenderer.renderData(node, name);
            if (value != null) {
                variables.put(name, value);
            }
        });
        Optional.ofNullable(templateRenderer.renderText(root.get("name"), "name"))
                .ifPresent(name -> variables.put("action", name));
    }

    private void readSettings(Map<String, YamlNode> members, Predicate<JobKey> wanted, Supplier<SqlSyntax> syntax) {
        SettingsReader reader = new SettingsReader(text, templateRenderer, syntax);
        for (JobKey key : jobKeys()) {
            if (wanted.test(key) && members.containsKey(key.keyName()) && !text.flags.has(key)) {
                reader.read(key, members.get(key.keyName()), settings);
            }
        }
        settings.override(text.flags, key -> wanted.test(key) && !key.group().isStepLevel());
    }

    private List<JobTableReference> readTables(String key) {
        List<JobTableReference> tables = new ArrayList<>();
        for (YamlNode item : root.get(key).items()) {
            boolean bare = item.value() instanceof String;
            if (!bare
                    && !jobProblems
                            .allowedMembers(item, "one of the " + key, List.of("db", "table"))
                            .containsKey("table")) {
                jobProblems.add(item.line(), "Each of the " + key + " needs a table.");
            }
            String table = templateRenderer.renderText(bare ? item : item.get("table"), "table");
            if (table != null) {
                tables.add(new JobTableReference(
                        requireNonNullElse(
                                templateRenderer.renderText(item.get("db"), "db"), defaultConnection(settings, host)),
                        table,
                        item.line()));
            }
        }
        return tables;
    }

    private String chooseConnection(List<JobTableReference> sources, List<JobTableReference> targets) {
        List<String> ofSources =
                sources.stream().map(JobTableReference::db).distinct().toList();
        List<String> ofTargets =
                targets.stream().map(JobTableReference::db).distinct().toList();
        if (ofSources.size() > 1 || ofTargets.size() > 1) {
            return defaultConnection(settings, host);
        }
        String chosen = Stream.concat(ofSources.stream(), ofTargets.stream())
                .findFirst()
                .orElse(defaultConnection(settings, host));
        if (databaseFacts == PLACEHOLDER_FACTS
                && text.flags.has(JobKey.DB)
                && !chosen.equals(text.flags.text(JobKey.DB))) {
            host.note("The job runs on " + Secrets.removeFromAddress(chosen) + ", where its "
                    + (sources.isEmpty() ? "targets" : "sources") + " are, not on --db.");
        }
        return chosen;
    }

    private void addDatabaseVariables(
            @Nullable ConnectionSpec db, List<JobTableReference> sources, List<JobTableReference> targets) {
        variables.putIfAbsent("connection_id", db == null ? "" : db.id());
        variables.putIfAbsent("database_product_name", db == null ? "" : databaseFacts.productName(db, settings));
        variables.putIfAbsent("sources", sources);
        variables.putIfAbsent("targets", targets);
        if (targets.size() == 1) {
            variables.putIfAbsent("target", targets.get(0));
            variables.putIfAbsent("target_schema", targets.get(0).schema());
            variables.putIfAbsent("target_table", targets.get(0).name());
        }
    }

    private void checkInputAndOutput(Map<String, YamlNode> members) {
        List<String> given = INPUT_KEYS.stream()
                .filter(key -> members.containsKey(key)
                        || text.flags.all().keySet().stream()
                                .anyMatch(flag -> flag.keyName().equals(key)))
                .toList();
        if (given.size() > 1) {
            jobProblems.add(
                    root.get(given.get(1)).line(),
                    "A job has one input, not both " + given.get(0) + " and " + given.get(1) + ".");
        }
        if (settings.has(JobKey.OUT_DB) && !settings.has(JobKey.OUT_TABLE)) {
            jobProblems.add(root.get("out-db").line(), JobKey.OUT_DB, " needs ", JobKey.OUT_TABLE, ".");
        }
        if (settings.has(JobKey.QUERY_DB) && !given.contains("query")) {
            jobProblems.add(root.get("query-db").line(), JobKey.QUERY_DB, " needs a query.");
        }
    }

    private Map<Hook, String> hooks(ConnectionSpec db) {
        Map<Hook, String> hooks = new EnumMap<>(Hook.class);
        readHooks(db.hooks(), db.fileFindings(), db, hooks);
        return hooks;
    }

    /** Adds hooks to the map. An empty hook removes an earlier hook of the same kind. */
    private void readHooks(YamlNode node, JobProblems file, @Nullable ConnectionSpec db, Map<Hook, String> hooks) {
        file.allowedMembers(node, "hooks", HOOKS).forEach((word, template) -> {
            Hook hook = List.of(Hook.values()).get(HOOKS.indexOf(word));
            String sql = templateRenderer.reportingTo(file).renderSql(template, word, () -> syntax(db));
            hooks.compute(hook, (same, earlier) -> sql == null || sql.isBlank() ? null : sql);
        });
    }

    private List<Map<?, ?>> readInlineRows() {
        List<Map<?, ?>> rows = new ArrayList<>();
        for (YamlNode row : root.get("rows").items()) {
            if (row.toJavaValue() instanceof Map<?, ?> fields) {
                rows.add(fields);
            } else {
                jobProblems.add(row.line(), "A row is a mapping, such as {id: 1}.");
            }
        }
        return rows;
    }
}
