package io.github.callpipe.internal.selftest;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Resources;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.schema.FailsafeSchema;

/**
 * What the self-test needs on one kind of database. In its SQL, {own} stands before each name.
 *
 * @param version a query for the server's version
 * @param denied the SQLSTATEs and numbers of the errors for a missing right
 * @param rights those that the test needs, in the database's words
 * @param lacks the capabilities that the database cannot have
 * @param objects the statement that creates each, by its name. A capability whose object is not here is skipped
 * @param afterDropTable what must follow DROP TABLE for nothing to stay
 * @param calls further routines, with one parameter v
 */
public record Kit(
        String version,
        List<String> denied,
        String rights,
        List<String> lacks,
        Map<String, String> objects,
        String afterDropTable,
        List<Trial> calls) {
    private static final List<String> NAMES =
            List.of("postgresql", "mariadb", "firebird", "hsqldb", "sqlserver", "oracle", "db2", "exasol");

    /** @param out what the routine must give in its field result, as text */
    record Trial(String title, String routine, String in, String out) {}

    /** @param product as the driver calls the database */
    public static Kit of(String product) {
        return NAMES.stream()
                .map(name -> (Map<?, ?>) new Load(LoadSettings.builder()
                                .setSchema(new FailsafeSchema())
                                .build())
                        .loadFromString(Resources.text(Kit.class, name + ".yaml")))
                .filter(kit -> product.matches(text(kit, "product")))
                .findFirst()
                .map(Kit::read)
                .orElseThrow(() -> Problem.refused("There is no self-test for " + product
                        + ": Callpipe knows no more of it than JDBC tells, and cannot write routines for it."));
    }

    /** Each of the values, a type with what goes in and what comes back, gets a routine after the pattern echo. */
    private static Kit read(Map<?, ?> kit) {
        Map<String, String> objects = new LinkedHashMap<>();
        ((Map<?, ?>) requireNonNull(kit.get("objects")))
                .forEach((name, sql) -> objects.put((String) name, (String) sql));
        Stream.Builder<Trial> calls = Stream.builder();
        for (List<String> value : lists(kit, "values")) {
            String type = value.get(0);
            String name = "echo" + objects.size();
            objects.put(
                    name,
                    Resources.fill(
                            text(kit, "echo"),
                            Map.of(
                                    "own",
                                    "{own}",
                                    "name",
                                    name,
                                    "type",
                                    type,
                                    "bare type",
                                    type.replaceAll("\\(.*\\)", ""))));
            calls.add(new Trial("type " + type, name, value.get(1), value.get(value.size() - 1)));
        }
        lists(kit, "calls").forEach(call -> calls.add(new Trial(call.get(0), call.get(1), call.get(2), call.get(3))));
        return new Kit(
                text(kit, "version"),
                texts(kit.get("denied")),
                text(kit, "privileges"),
                texts(kit.get("lacks")),
                objects,
                text(kit, "after drop table"),
                calls.build().toList());
    }

    private static String text(Map<?, ?> kit, String key) {
        return kit.get(key) instanceof String text ? text : "";
    }

    private static List<String> texts(@Nullable Object list) {
        return list instanceof List<?> items
                ? items.stream().map(String::valueOf).toList()
                : List.of();
    }

    private static List<List<String>> lists(Map<?, ?> kit, String key) {
        return kit.get(key) instanceof List<?> items
                ? items.stream().map(Kit::texts).toList()
                : List.of();
    }

    /** Such as TABLE or FUNCTION. */
    String sort(String object) {
        return requireNonNull(objects.get(object)).replaceFirst("(?s)CREATE (\\w+) .*", "$1");
    }
}
