package io.github.callpipe.internal.cli;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Database;
import io.github.callpipe.Job;
import io.github.callpipe.Session;
import io.github.callpipe.internal.sql.SqlResources;
import java.util.List;

/** Creates the demo database, a small shop in an in-memory HSQLDB that is rebuilt for each run. */
final class DemoDatabase {
    private DemoDatabase() {}

    static Database create() {
        Database database = Database.at("jdbc:hsqldb:mem:demo" + System.nanoTime())
                .user("SA")
                .password("");
        Callpipe.on(database)
                .newRun(Job.of().hook(Job.Hook.AFTER_OPEN, SqlResources.load(DemoDatabase.class, "demo.sql")))
                .execute();
        // The checkpoint tables are created now, because otherwise every run would print a note about creating them.
        try (Session session = Callpipe.on(database).open()) {
            session.checkpoints().createTables("PUBLIC", List.of());
        }
        return database;
    }
}
