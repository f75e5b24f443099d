package io.github.callpipe.internal.config;

import io.github.callpipe.internal.connect.Connector;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.run.Session;
import io.github.callpipe.internal.sql.Syntax;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads jobs again and again, for a front end that outlives them and holds its own connections. Any thread may use it. */
public final class Planner {
    /** @param zone the connection's, or null for the database's */
    public record Target(Connector connector, @Nullable String zone) {}

    /** @param settings those that are not a step's */
    public record Plan(String name, Job job, Settings settings, Target target) {}

    private record Known(String productName, Set<Syntax> syntax) {}

    private final Surroundings around;
    private final Databases databases;
    private final Map<String, Known> known = new HashMap<>();

    public Planner(Surroundings around) {
        this.around = around;
        this.databases = new Databases(around);
    }

    /** Renders the job's templates anew. A database is connected to when it is first named. */
    public synchronized Plan plan(JobText written) {
        JobText text = written.afresh();
        JobReader.Facts facts = new JobReader.Facts() {
            @Override
            public String productName(ConnectionSpec db, Settings settings) {
                return know(db, settings).productName();
            }

            @Override
            public Set<Syntax> syntax(ConnectionSpec db, Settings settings) {
                return know(db, settings).syntax();
            }
        };
        JobPlan plan = JobReader.sound(text, around, ZonedDateTime.now(around.zone()), facts);
        return new Plan(
                text.root.get("name").value() instanceof String name ? name : text.name(),
                plan.job(),
                plan.settings(),
                new Target(
                        databases.connector(plan.db(), plan.settings()),
                        plan.settings().text(Key.TIME_ZONE)));
    }

    private Known know(ConnectionSpec db, Settings settings) {
        return known.computeIfAbsent(db.id(), id -> {
            try (databases) {
                Session session = databases.get(db, settings);
                return new Known(session.productName(), session.syntax());
            }
        });
    }
}
