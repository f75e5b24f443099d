package io.github.callpipe;

import static io.github.callpipe.Fixtures.on;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.Sql;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The run loop agrees with {@link RunModel} on real servers. */
@Tag("server")
class RunModelTest {
    @ParameterizedTest
    @EnumSource
    @Execution(ExecutionMode.CONCURRENT)
    void theRunLoopAgreesWithTheModel(Engine engine) {
        Database database = Database.fresh(engine, Fixtures.script("model-" + engine.scheme() + ".sql"));
        int first = Integer.getInteger("callpipe.seed", 0);
        for (int seed = first; seed < first + Integer.getInteger("callpipe.seeds", 40); seed++) {
            database.run("ALTER SEQUENCE raced RESTART");
            RunModel.check(seed, on(database), new Sql(database.jdbcUrl()), engine == Engine.POSTGRESQL);
        }
    }
}
