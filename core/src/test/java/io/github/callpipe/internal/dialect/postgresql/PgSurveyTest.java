package io.github.callpipe.internal.dialect.postgresql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PgSurveyTest {
    private static PgSurvey survey(String... sources) {
        return new PgSurvey(
                Stream.of(sources).map(sql -> new PgSurvey.Source("f", sql)).toList());
    }

    @Test
    void findsTheSettingsThatSqlNames() {
        assertThat(survey(
                                "PERFORM SET_CONFIG ( 'app.Who', v, true); SET LOCAL work_mem = 1; UPDATE t SET a = 1",
                                "EXECUTE 'SELECT current_setting(''app.tenant'')'; SET my.flag TO 1; SET LOCAL TIME ZONE 'UTC'; SHOW port",
                                "(current_setting('rls.id'::text, true) = current_setting('port'::text))")
                        .settings())
                .containsExactly("app.tenant", "app.who", "my.flag", "rls.id", "timezone", "work_mem");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            quoteCharacter = '`',
            value = {
                "set_config('a.' || k, v, true) # current_setting(k) # true",
                "format('SET LOCAL a.%I = 1', k) # current_setting('a.' || k) # true",
                "set_config(k, v, true) # current_setting('a.b') # false",
                "set_config('a.b', v, true) # current_setting(k) # false",
                "set_config(k, v, false) # current_setting(k) # false"
            })
    void aSettingCannotBeWatchedIfNeitherSideNamesIt(String setter, String reader, boolean unnamed) {
        assertThat(survey(setter, reader).setsUnnamed() != null).isEqualTo(unnamed);
    }
}
