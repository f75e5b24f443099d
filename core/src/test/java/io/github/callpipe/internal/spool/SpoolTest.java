package io.github.callpipe.internal.spool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.io.Json;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SpoolTest {
    private static final Object[] VALUES = {
        null,
        "é\ud83d",
        1L,
        true,
        new BigDecimal("1.50"),
        -0.0,
        1.5f,
        new Json("{}"),
        LocalDate.EPOCH,
        LocalTime.NOON,
        LocalDate.EPOCH.atStartOfDay(),
        Instant.EPOCH.atOffset(ZoneOffset.ofHours(2)),
        LocalTime.NOON.atOffset(ZoneOffset.UTC),
        Arrays.asList(1L, null),
        Map.of("k", List.of("v"))
    };

    @Test
    void behavesAsAListAcrossTheDisk() {
        Random random = new Random(1);
        List<List<Object>> model = new ArrayList<>();
        try (Spool spool = new Spool(500)) {
            for (int step = 0; step < 3000; step++) {
                if (random.nextInt(60) == 0) {
                    model.subList(random.nextInt(model.size() + 1), model.size())
                            .clear();
                    spool.truncate(model.size());
                    assertThat(spool).extracting(Arrays::asList).containsExactlyElementsOf(model);
                } else {
                    Object[] row = random.ints(3, 0, VALUES.length)
                            .mapToObj(i -> VALUES[i])
                            .toArray();
                    model.add(Arrays.asList(row));
                    spool.add(row);
                }
            }
        }
    }
}
