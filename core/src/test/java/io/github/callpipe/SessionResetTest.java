package io.github.callpipe;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Engine;
import io.github.callpipe.testkit.MySql;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A session that was reset is the same connection, with nothing of its last user and all that Callpipe had set. */
@Tag("server")
class SessionResetTest {
    private static Object value(String url, Session session, String query) {
        return Callpipe.on(Database.at(url))
                .newRun(Job.of(Step.select(query)))
                .on(session)
                .list(String.class)
                .get(0);
    }

    private static void check(String url, String litter, String look) {
        try (Session session = Callpipe.on(Database.at(url)).timeZone("+02:00").open()) {
            Object fresh = value(url, session, look);
            for (int use = 0; use < 2; use++) {
                session.runHook(Job.Hook.AFTER_OPEN, litter);
                assertThat(value(url, session, look)).isNotEqualTo(fresh);
                assertThat(session.reset()).isTrue();
                assertThat(value(url, session, look)).isEqualTo(fresh);
            }
        }
    }

    private static void checkMySqlLike(String url) {
        check(
                url,
                "SET @who = 'me', time_zone = '+09:00', sql_mode = ''; CREATE TEMPORARY TABLE mine (n int); DO GET_LOCK('mine', 0)",
                "SELECT CONCAT_WS(' ', CONNECTION_ID(), @who, @@time_zone, @@sql_mode, IS_USED_LOCK('mine'), 'é€') AS seen");
    }

    @Test
    void onMariaDb() {
        checkMySqlLike(io.github.callpipe.testkit.Database.fresh(Engine.MARIADB).url());
    }

    @Test
    void onMySql() {
        checkMySqlLike(MySql.fresh().url());
    }

    /** The driver's own reset would leave local temporary tables. */
    @Test
    void onHsqldbItIsToBeClosed() {
        try (Session session = Callpipe.on(Database.at("jdbc:hsqldb:mem:reset")).open()) {
            assertThat(session.reset()).isFalse();
        }
    }
}
