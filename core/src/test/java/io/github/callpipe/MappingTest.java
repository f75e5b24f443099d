package io.github.callpipe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.io.Json;
import io.github.callpipe.io.Source;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Rows to and from the caller's classes, without a database. */
class MappingTest {
    private enum Size {
        SMALL,
        EXTRA_LARGE
    }

    private record Line(String sku, int qty) {}

    private record Basket(UUID basketId, List<Line> lines, Optional<Size> size, Instant at) {}

    public static final class Bean {
        private int customerId;
        private boolean active;

        public int getCustomerId() {
            return customerId;
        }

        public void setCustomerId(int customerId) {
            this.customerId = customerId;
        }

        public boolean isActive() {
            return active;
        }

        public void setActive(boolean active) {
            this.active = active;
        }
    }

    private static <T> T read(Object value, Class<T> type) {
        return Row.of(List.of(new Field("v", Type.ANY)), new Object[] {value}).get("v", type);
    }

    static List<Arguments> fitting() {
        return List.of(
                Arguments.of(7L, Integer.class, 7),
                Arguments.of(7L, int.class, 7),
                Arguments.of(new BigDecimal("7.00"), Long.class, 7L),
                Arguments.of(7L, BigDecimal.class, new BigDecimal("7")),
                Arguments.of(new BigDecimal("0.1"), Double.class, 0.1),
                Arguments.of("12", short.class, (short) 12),
                Arguments.of(Float.NaN, Double.class, Double.NaN),
                Arguments.of(1L, Boolean.class, true),
                Arguments.of(new BigDecimal("1.50"), String.class, "1.50"),
                Arguments.of("extra large", Size.class, Size.EXTRA_LARGE),
                Arguments.of("2024-03-10", LocalDate.class, LocalDate.of(2024, 3, 10)),
                Arguments.of(List.of(1L, 2L), int[].class, new int[] {1, 2}),
                Arguments.of(Map.of("sku", "MUG", "qty", 2L), Line.class, new Line("MUG", 2)),
                Arguments.of(new Json("{\"sku\": \"MUG\", \"qty\": 2}"), Line.class, new Line("MUG", 2)),
                Arguments.of(new Json("[1]"), String.class, "[1]"));
    }

    @ParameterizedTest
    @MethodSource("fitting")
    void aValueComesAsAnyTypeThatHoldsItExactly(Object value, Class<?> type, Object expected) {
        assertThat((Object) read(value, type)).isEqualTo(expected);
    }

    static List<Arguments> misfits() {
        return List.of(
                Arguments.of(1L << 31, Integer.class),
                Arguments.of(new BigDecimal("7.5"), Long.class),
                Arguments.of((1L << 53) + 1, Double.class),
                Arguments.of(0.123456789, Float.class),
                Arguments.of(Double.NaN, BigDecimal.class),
                Arguments.of(2L, Boolean.class),
                Arguments.of(null, int.class),
                Arguments.of("medium", Size.class),
                Arguments.of(LocalDateTime.of(2024, 3, 10, 2, 30), Instant.class),
                Arguments.of(LocalDateTime.of(2024, 3, 10, 2, 30), LocalDate.class));
    }

    @ParameterizedTest
    @MethodSource("misfits")
    void nothingIsRoundedCutOrShifted(Object value, Class<?> type) {
        assertThatThrownBy(() -> read(value, type))
                .isInstanceOf(ClassCastException.class)
                .hasMessageStartingWith("field v: ");
    }

    private static <T> List<T> throughAJob(Job job, List<?> items, Class<T> type) {
        return Callpipe.on(Database.at("jdbc:hsqldb:mem:mapping").user("SA").password(""))
                .newRun(job)
                .from(Source.of(items))
                .list(type);
    }

    @Test
    void recordsGoInAndComeOutWhole() {
        List<Basket> baskets = List.of(
                new Basket(new UUID(1, 2), List.of(new Line("MUG", 2)), Optional.of(Size.SMALL), Instant.EPOCH),
                new Basket(new UUID(3, 4), List.of(), Optional.empty(), null));
        assertThat(throughAJob(Job.of(Step.reshape().rename("basketId", "basket_id")), baskets, Basket.class))
                .isEqualTo(baskets);
    }

    @Test
    void soDoBeans() {
        Bean bean = new Bean();
        bean.setCustomerId(7);
        bean.setActive(true);
        assertThat(throughAJob(Job.of(), List.of(bean), Bean.class))
                .singleElement()
                .usingRecursiveComparison()
                .isEqualTo(bean);
    }

    @Test
    void whatIsNoRowIsRefused() {
        assertThat(Fixtures.failure(() -> Source.of(List.of("text"))))
                .hasMessageContaining("java.lang.String is no map, record or bean");
    }
}
