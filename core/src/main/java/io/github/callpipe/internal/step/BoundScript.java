package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.sql.Binds;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Literals;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One script for all rows, with their fields as values. */
final class BoundScript implements ScriptSource {
    private final Script script;
    private final List<Field> fields;
    private final Scripts scripts;
    private final List<Binds> statements;
    private final Map<String, Integer> places = new HashMap<>();
    private final List<Converter> asText;
    private final Converter asCount = new Converter(Type.TEXT, Type.BIGINT, new Literals() {});

    /** Refuses a mark that names no field. */
    BoundScript(Script script, List<Field> fields, Scripts scripts) {
        this.script = script;
        this.fields = fields;
        this.scripts = scripts;
        this.statements = script.sent().stream()
                .map(text -> Binds.of(
                        text,
                        scripts.syntax(),
                        name -> !NameMatch.best(name, Field.names(fields)).isEmpty()))
                .toList();
        statements.forEach(binds -> binds.marks()
                .forEach(mark -> places.put(mark.name(), NameMatch.field(":" + mark.name(), mark.name(), fields))));
        this.asText = fields.stream()
                .map(field -> new Converter(field.type(), Type.TEXT, new Literals() {}))
                .toList();
    }

    /** The script for a row that stands for any, for the database to look at. */
    Script sample() {
        return filled(mark -> new Scripts.Bound(mark.isCount() ? (Object) 1L : null, type(mark)));
    }

    @Override
    public Script of(@Nullable Object[] row) {
        return filled(mark -> {
            int place = requireNonNull(places.get(mark.name()));
            try {
                Object value = row[place];
                return new Scripts.Bound(
                        mark.isCount()
                                ? asCount.convert(value)
                                : value instanceof String ? asText.get(place).convert(value) : value,
                        type(mark));
            } catch (BadValue e) {
                throw mark.isCount() ? e.at(":" + mark.name()) : e;
            }
        });
    }

    private Type type(Binds.Mark mark) {
        return mark.isCount()
                ? Type.BIGINT
                : fields.get(requireNonNull(places.get(mark.name()))).type();
    }

    private Script filled(Function<Binds.Mark, Scripts.Bound> valueOf) {
        List<String> sent = new ArrayList<>(statements.size());
        List<List<Scripts.Bound>> bound = new ArrayList<>(statements.size());
        for (Binds statement : statements) {
            List<Scripts.Bound> values = new ArrayList<>();
            sent.add(statement.fill(
                    mark -> {
                        Scripts.Bound value = valueOf.apply(mark);
                        String constant = scripts.constant(value.value(), value.type());
                        if (constant == null) {
                            values.add(value);
                        }
                        return requireNonNullElse(constant, "?");
                    },
                    code -> requireNonNull(scripts.constant(code, Type.TEXT))));
            bound.add(values);
        }
        return new Script(script.commands(), sent, bound, script.place());
    }
}
