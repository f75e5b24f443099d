package io.github.callpipe.internal.dialect.postgresql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.PgBouncer;
import io.github.callpipe.testkit.Sql;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A loop that commits, on the only connection of a PgBouncer in transaction mode. */
@Tag("server")
class PgPoolerTest {
    private static final String SETTINGS =
            "concat_ws(' ', current_setting('lock_timeout'), current_setting('work_mem'), nullif(current_setting('app.who', true), ''))";

    private final Database database = Database.fresh(Engine.POSTGRESQL, "CREATE TABLE seen (n int, settings text)");
    private final Database pooled = PgBouncer.before(database, 1);
    private TrackedConnection link;
    private PgPooler pooler;

    @BeforeEach
    void connect() throws SQLException {
        link = new TrackedConnection(pooled.connect());
        new PgConnections().setUpSession(link);
        pooler = (PgPooler) link.pooler();
        link.connection().setAutoCommit(false);
        hook("SET lock_timeout = '5s'; SET work_mem = '5MB'; SET app.who = 'me'");
    }

    @AfterEach
    void disconnect() throws SQLException {
        link.connection().close();
    }

    private void hook(String sql) throws SQLException {
        pooler.trackSettingsIn(sql);
        link.execute(sql);
        pooler.endTransaction(true);
    }

    private void loop(String inSecondRow) throws SQLException {
        pooler.aroundCommittingLoop(() -> {
            link.execute("SELECT 1; COMMIT; DO $$ BEGIN FOR n IN 1..3 LOOP " + pooler.restoreSettingsSql()
                    + "INSERT INTO seen VALUES (n, " + SETTINGS + "); IF n = 2 THEN " + inSecondRow
                    + "; END IF; COMMIT; END LOOP; END $$; BEGIN");
            return true;
        });
    }

    private String ofOtherClient() {
        return new Sql(pooled.jdbcUrl()).rows("SELECT " + SETTINGS).get(0);
    }

    @Test
    void eachRowHasTheCarriedSettingsUntilARoutineChangesOne() throws SQLException {
        link.execute("SELECT 'a transaction is open'");
        loop("SET work_mem = '6MB'");
        assertThat(link.queryString("SELECT " + SETTINGS)).isEqualTo("5s 6MB me");
        pooler.endTransaction(true);
        assertThat(database.rows("SELECT settings FROM seen ORDER BY n"))
                .containsExactly("5s 5MB me", "5s 5MB me", "5s 6MB me");
        assertThat(ofOtherClient()).isEqualTo("0 4MB");
        assertThat(link.queryString("SELECT " + SETTINGS)).isEqualTo("5s 6MB me");
    }

    @Test
    void anErrorLeavesNoCarriedSettingBehind() throws SQLException {
        assertThatThrownBy(() -> loop("RAISE 'no'")).hasMessageContaining("no");
        assertThat(ofOtherClient()).isEqualTo("0 4MB");
        pooler.endTransaction(false);
        assertThat(database.rows("SELECT settings FROM seen")).containsExactly("5s 5MB me");
        assertThat(link.queryString("SELECT " + SETTINGS)).isEqualTo("5s 5MB me");
    }

    @Test
    void aSettingThatIsReadTooEarlyIsAnObstacle() throws SQLException {
        assertThat(pooler.obstacleToCommittingLoop()).isNull();
        hook("SET default_transaction_isolation = serializable; SET statement_timeout = '9s'");
        assertThat(pooler.obstacleToCommittingLoop()).contains("default_transaction_isolation, statement_timeout");
        hook("RESET ALL");
        assertThat(pooler.obstacleToAutoCommit()).isNull();
    }

    @Test
    void aTransactionCostsTwoMoreRoundTrips() throws SQLException {
        long start = link.roundTrips();
        link.execute("SELECT 1");
        pooler.endTransaction(true);
        assertThat(link.roundTrips() - start).isEqualTo(4);
    }
}
