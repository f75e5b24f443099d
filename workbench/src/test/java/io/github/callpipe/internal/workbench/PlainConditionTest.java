package io.github.callpipe.internal.workbench;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.internal.jobfile.settings.JobKey;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlainConditionTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                ":status <> 'OK'",
                ":qty>9 AND (:größe IS NOT NULL or :\"unit price\" * 1.5 - 2 != -3)",
                "upper(:code) NOT IN ('A', 'it''s -- fine') ",
                ":n BETWEEN 1 AND 2 OR :a LIKE 'x%' OR :a IS DISTINCT FROM :b"
            })
    void comparisonsPass(String condition) {
        assertThatCode(() -> PageConditionValidator.check(JobKey.WHEN, condition))
                .doesNotThrowAnyException();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "secret.wages() > 0",
                "(SELECT 1) = 1",
                "EXISTS (TABLE t)",
                "lower.f() = 1",
                ":a = 1 -- '\nOR f() --'",
                ":a = 1 /* ' */ OR f() /* ' */",
                ":a = '\\'' OR f() OR '' = '",
                ":a::mood = 'x'",
                ":a.f() = 1",
                "$$ $$ = ''",
                ":a = 1; DELETE FROM t"
            })
    void anythingThatCouldReachFurtherIsRefused(String condition) {
        assertThatThrownBy(() -> PageConditionValidator.check(JobKey.WHEN, condition))
                .hasMessageContaining("cannot have");
    }
}
