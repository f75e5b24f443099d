package io.github.callpipe.internal.step;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Operand;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.sql.Binds;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.NumberMarks;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Literals;
import io.github.callpipe.internal.value.Spelling;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One script for all rows, with their fields as values. */
final class BoundScript implements ScriptSource {
    /** What the statement is for. */
    enum Use {
        SCRIPT,
        SELECT,
        /** Text beside a number is a number. */
        CONDITION,
        /** Likewise; and where values go as question marks, each says its type. */
        TYPED_CONDITION
    }

    /** The database can choose an operator for this null, and none for a bare one. */
    private static final String NULL_NUMBER = "NULLIF(0, 0)";

    /**
     * What a mark stands for.
     *
     * @param isText whether only text needs the converter, and any other value goes as it is
     */
    private record Value(int field, Type type, Converter converter, boolean isText) {}

    private final Script script;
    private final Scripts scripts;
    private final Use use;
    private final List<Binds> statements;
    private final Map<Binds.Mark, Value> values = new LinkedHashMap<>();

    /** Refuses a mark that names no field. */
    BoundScript(Script script, List<Field> fields, Scripts scripts, Use use, Spelling spelling) {
        this.script = script;
        this.scripts = scripts;
        this.use = use;
        this.statements = script.sent().stream()
                .map(text -> Binds.of(
                        text,
                        scripts.syntax(),
                        name -> !NameMatch.best(name, Field.names(fields)).isEmpty()))
                .toList();
        Literals plain = new Literals() {};
        for (Binds.Mark mark :
                statements.stream().flatMap(binds -> binds.marks().stream()).toList()) {
            int field = NameMatch.field(":" + mark.name(), mark.name(), fields);
            Type type = fields.get(field).type();
            values.put(
                    mark,
                    mark.isCount()
                            ? new Value(field, Type.BIGINT, new Converter(Type.TEXT, Type.BIGINT, plain), false)
                            : new Value(field, type, new Converter(type, Type.TEXT, plain), true));
        }
        if (isCondition()) {
            Set<Integer> numbers = NumberMarks.find(
                    new Code(script.sent().get(0), scripts.syntax()),
                    tokens(kind -> kind == Kind.TEXT || kind == Kind.ANY),
                    tokens(Kind::isNumber));
            Type decimal = Type.of(Kind.DECIMAL, "numeric");
            values.replaceAll((mark, value) -> numbers.contains(mark.token())
                    ? new Value(value.field(), decimal, new Converter(value.type(), decimal, plain, spelling), false)
                    : value);
        }
    }

    private boolean isCondition() {
        return use == Use.CONDITION || use == Use.TYPED_CONDITION;
    }

    private Set<Integer> tokens(Predicate<Kind> wanted) {
        return values.keySet().stream()
                .filter(mark -> wanted.test(value(mark).type().kind()))
                .map(Binds.Mark::token)
                .collect(Collectors.toSet());
    }

    private Value value(Binds.Mark mark) {
        return requireNonNull(values.get(mark));
    }

    /** The fields that it takes, each once. */
    List<Integer> fields() {
        return values.values().stream().map(Value::field).distinct().toList();
    }

    /** The fields that it takes as this kind of value. */
    List<Integer> fields(Kind kind) {
        return values.values().stream()
                .filter(value -> value.type().kind() == kind)
                .map(Value::field)
                .distinct()
                .toList();
    }

    /** The script for a row that stands for any, for the database to look at. */
    Script sample() {
        return filled(mark -> mark.isCount() ? 1L : null, false);
    }

    /**
     * As {@link #sample()}, with constants that are typed as those of a row would be.
     *
     * @param numbers the fields of no known type that hold a number
     * @param fractions whether numbers that can have a fraction have one
     */
    Script sample(Collection<Integer> numbers, boolean fractions) {
        return filled(
                mark -> {
                    Kind kind = numbers.contains(value(mark).field()) && !mark.isCount()
                            ? Kind.DECIMAL
                            : value(mark).type().kind();
                    return switch (kind) {
                        case BOOLEAN -> true;
                        case INTEGER -> 1L;
                        case DECIMAL -> fractions ? new BigDecimal("1.5") : BigDecimal.ONE;
                        case REAL, DOUBLE -> 1.5;
                        default -> null;
                    };
                },
                true);
    }

    @Override
    public Script of(Input row) {
        return filled(mark -> convert(mark, row), false);
    }

    /** Rows are readied ahead on one thread and replayed on another, and a converter learns from its column. */
    private synchronized @Nullable Object convert(Binds.Mark mark, Input row) {
        Value value = value(mark);
        Object given = row.values()[value.field()];
        try {
            return value.isText() && !(given instanceof String)
                    ? given
                    : value.converter().convert(given, row.number());
        } catch (BadValue e) {
            throw value.isText() ? e : e.at(":" + mark.name());
        }
    }

    private String ifNull(Type type) {
        return use != Use.SCRIPT && type.kind().isNumber() ? NULL_NUMBER : "NULL";
    }

    /** @param typed whether a null stands for any value of its type */
    private Script filled(Function<Binds.Mark, @Nullable Object> valueOf, boolean typed) {
        List<String> sent = new ArrayList<>(statements.size());
        List<List<Scripts.Bound>> bound = new ArrayList<>(statements.size());
        for (Binds statement : statements) {
            List<Scripts.Bound> marks = new ArrayList<>();
            sent.add(statement.fill(
                    mark -> {
                        Object value = valueOf.apply(mark);
                        Type type = value(mark).type();
                        String constant =
                                typed && value == null ? scripts.anyConstant(type) : scripts.constant(value, type);
                        if (constant == null) {
                            return withoutConstants(value, type, marks);
                        }
                        return value == null && !typed ? ifNull(type) : constant;
                    },
                    this::quoted));
            bound.add(marks);
        }
        return new Script(script.commands(), sent, bound, script.place());
    }

    private String quoted(String code) {
        return requireNonNull(scripts.constant(code, Type.TEXT));
    }

    /** A question mark takes the type of what it is compared with, and the value would be rounded or cut to that. */
    private String withoutConstants(@Nullable Object value, Type type, List<Scripts.Bound> marks) {
        if (isCondition()
                && (value == null
                        ? type.kind().isNumber()
                        : value instanceof Number number && Numbers.isFinite(number))) {
            return value == null ? NULL_NUMBER : "(" + ValueText.of(value) + ")";
        }
        marks.add(new Scripts.Bound(value, type));
        String cast = switch (type.kind()) {
            case TEXT, ANY ->
                value instanceof Boolean
                        ? "BOOLEAN"
                        : "VARCHAR("
                                + Math.max(
                                        1,
                                        value == null ? 0 : ValueText.of(value).getBytes(UTF_8).length) + ")";
            case BOOLEAN, DATE, TIMESTAMP -> type.kind().name();
            default -> null;
        };
        return use == Use.TYPED_CONDITION && cast != null ? "CAST(? AS " + cast + ")" : "?";
    }

    /** The pieces of a statement, for the server to put together. */
    List<Operand> inLoop(int statement, LoopBuilder.Operands operands) {
        return statements.get(statement).split().stream()
                .map(piece -> {
                    List<Binds.Mark> marks = piece.marks();
                    if (marks.isEmpty()) {
                        return List.<Operand>of(new LoopProgram.Sql(piece.fill(mark -> "", this::quoted)));
                    } else if (piece.pieces().get(0) instanceof Binds.Mark mark) {
                        Type type = value(mark).type();
                        return List.of(
                                new LoopProgram.Sql(" "),
                                operands.literal(value(mark).field(), type, ifNull(type), row -> convert(mark, row)),
                                new LoopProgram.Sql(" "));
                    }
                    return List.of(operands.made(
                            marks.stream().map(mark -> value(mark).field()).toList(),
                            Type.TEXT,
                            row -> piece.fill(
                                    mark -> operands.constant(
                                            convert(mark, row), value(mark).type(), "NULL"),
                                    this::quoted)));
                })
                .flatMap(List::stream)
                .toList();
    }
}
