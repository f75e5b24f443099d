package io.github.callpipe.internal.cli;

import io.github.callpipe.Callpipe;
import io.github.callpipe.Database;
import io.github.callpipe.Job;
import io.github.callpipe.Session;
import io.github.callpipe.internal.shared.Resources;
import java.util.List;

/** A small shop in memory, made anew for each run. */
final class Demo {
    private Demo() {}

    static Database create() {
        Database database = Database.at("jdbc:hsqldb:mem:demo" + System.nanoTime())
                .user("SA")
                .password("");
        Callpipe.on(database)
                .newRun(Job.of().hook(Job.Hook.AFTER_OPEN, Resources.text(Demo.class, "demo.sql")))
                .execute();
        // Otherwise each run would tell of making them.
        try (Session session = Callpipe.on(database).open()) {
            session.checkpoints().createTables("PUBLIC", List.of());
        }
        return database;
    }
}
