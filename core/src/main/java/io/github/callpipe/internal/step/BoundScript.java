package io.github.callpipe.internal.step;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.Operand;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.loop.LoopBuilder;
import io.github.callpipe.internal.loop.Obstacle;
import io.github.callpipe.internal.loop.Origin;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.sql.Binds;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.NumberMarks;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One script for all rows, whose placeholders are filled with each row's values. */
final class BoundScript implements ScriptSource {
    enum Use {
        SCRIPT,
        SELECT,
        /** In a condition, text that appears next to a number is treated as a number. */
        CONDITION,
        /** This is like CONDITION, and each value that is sent as a bind parameter is also cast to its type. */
        TYPED_CONDITION
    }

    /** The database can resolve an operator for this typed null, which it cannot do for a bare NULL. */
    private static final String NULL_NUMBER = "NULLIF(0, 0)";

    private final Script script;
    private final Scripts scripts;
    private final Use use;
    private final Inputs inputs;
    private final List<Binds> statements;
    private final List<Binds.Mark> marks;

    /** The map compares by identity, because equal placeholders in two statements may need different types. */
    private final IdentityHashMap<Binds.Mark, MarkValue> values = new IdentityHashMap<>();

    /** Refuses a placeholder that matches no field. */
    BoundScript(Script script, Inputs inputs, Scripts scripts, Use use, PlanContext context) throws SQLException {
        this.script = script;
        this.scripts = scripts;
        this.use = use;
        this.inputs = inputs;
        this.statements = script.sent().stream()
                .map(text -> Binds.of(
                        text,
                        scripts.syntax(),
                        name -> !NameMatch.best(name, inputs.names()).isEmpty()))
                .toList();
        this.marks =
                statements.stream().flatMap(binds -> binds.marks().stream()).toList();
        for (Binds.Mark mark : marks) {
            int field = fieldOf(mark);
            values.put(
                    mark,
                    mark.isCount()
                            ? asNumber(mark, field, Type.BIGINT, context)
                            : MarkValue.of(mark.name(), field, inputs.fields().get(field), scripts));
        }
        if (isCondition()) {
            Set<Integer> numbers = NumberMarks.find(
                    new Code(script.sent().get(0), scripts.syntax()),
                    tokens(kind -> kind == Kind.TEXT || kind == Kind.ANY),
                    tokens(Kind::isNumber));
            values.replaceAll((mark, value) -> numbers.contains(mark.token())
                    ? asNumber(mark, value.field, Type.of(Kind.DECIMAL, "numeric"), context)
                    : value);
        }
        findPlaces(context);
    }

    private int fieldOf(Binds.Mark mark) {
        int field = NameMatch.field(":" + mark.name(), mark.name(), inputs.fields());
        String other = inputs.namesake(field);
        Problem.require(
                other == null
                        || marks.stream()
                                .anyMatch(used -> used.name().equalsIgnoreCase(other)
                                        && !used.name().equals(mark.name())),
                ":" + mark.name() + " matches two columns of the input. Write :" + other
                        + " for the other one, or rename one of them in the file or in a fields step.");
        return field;
    }

    private MarkValue asNumber(Binds.Mark mark, int field, Type type, PlanContext context) {
        return MarkValue.ofNumber(mark.name(), field, inputs.fields().get(field), type, context.spelling(), scripts);
    }

    private void findPlaces(PlanContext context) throws SQLException {
        PlaceTypes types = new PlaceTypes(scripts, context);
        for (Binds statement : statements) {
            List<Binds.Mark> open = statement.marks().stream()
                    .filter(mark -> !value(mark).isNumber())
                    .toList();
            IdentityHashMap<Binds.Mark, PlaceTypes.Wanted> wanted =
                    types.of(statement, open, mark -> value(mark).mayBeText(), this::standIn);
            for (Binds.Mark mark : open) {
                MarkValue value = value(mark);
                value.place(inputs.fields().get(value.field), wanted.get(mark), isInput(value), context);
            }
        }
    }

    private boolean isInput(MarkValue value) {
        return inputs.origins().get(value.field) instanceof Origin.Known;
    }

    /** Returns SQL that has the same type as the placeholder's values. */
    private String standIn(Binds.Mark mark) {
        Type type = value(mark).type;
        return type.kind() == Kind.INTEGER
                ? "1"
                : type.kind().isNumber() ? "1.5" : requireNonNullElse(scripts.anyConstant(type), "NULL");
    }

    private boolean isCondition() {
        return use == Use.CONDITION || use == Use.TYPED_CONDITION;
    }

    private Set<Integer> tokens(Predicate<Kind> wanted) {
        return marks.stream()
                .filter(mark -> wanted.test(value(mark).type.kind()))
                .map(Binds.Mark::token)
                .collect(Collectors.toSet());
    }

    private MarkValue value(Binds.Mark mark) {
        return requireNonNull(values.get(mark));
    }

    /** Returns the indexes of the fields that the script uses, without duplicates. */
    List<Integer> fields() {
        return marks.stream().map(mark -> value(mark).field).distinct().toList();
    }

    /** Returns the indexes of the fields that the script uses as this kind of value. */
    List<Integer> fields(Kind kind) {
        return marks.stream()
                .map(this::value)
                .filter(value -> value.type.kind() == kind)
                .map(value -> value.field)
                .distinct()
                .toList();
    }

    /** Returns the script for a generic sample row, so that the database can validate it. */
    Script sample() {
        return filled(mark -> new Scripts.Bound(mark.isCount() ? 1L : null, value(mark).type), false);
    }

    /**
     * Works like {@link #sample()}, but with literals that have the same types as a real row's values.
     *
     * @param numbers the untyped fields to treat as numbers
     * @param fractions whether numbers that can have a fractional part get one
     */
    Script sample(Collection<Integer> numbers, boolean fractions) {
        return filled(
                mark -> {
                    Kind kind = numbers.contains(value(mark).field) && !mark.isCount()
                            ? Kind.DECIMAL
                            : value(mark).type.kind();
                    Object sample = switch (kind) {
                        case BOOLEAN -> true;
                        case INTEGER -> 1L;
                        case DECIMAL -> fractions ? new BigDecimal("1.5") : BigDecimal.ONE;
                        case REAL, DOUBLE -> 1.5;
                        default -> null;
                    };
                    return new Scripts.Bound(sample, value(mark).type);
                },
                true);
    }

    @Override
    public Script of(Input row) {
        return filled(mark -> convert(mark, row), false);
    }

    /**
     * This method is synchronized because rows are prepared on one thread and replayed on another, and a converter
     * learns from the values in its column.
     */
    private synchronized Scripts.Bound convert(Binds.Mark mark, Input row) {
        return value(mark).of(row);
    }

    private synchronized @Nullable Object asWanted(Binds.Mark mark, Input row) {
        return value(mark).asWanted(row);
    }

    private String ifNull(Type type) {
        return use != Use.SCRIPT && type.kind().isNumber() ? NULL_NUMBER : "NULL";
    }

    /**
     * Builds the script with a value for each placeholder.
     *
     * @param typed whether a null stands for an arbitrary value of its type
     */
    private Script filled(Function<Binds.Mark, Scripts.Bound> valueOf, boolean typed) {
        List<String> sent = new ArrayList<>(statements.size());
        List<List<Scripts.Bound>> bound = new ArrayList<>(statements.size());
        for (Binds statement : statements) {
            List<Scripts.Bound> questions = new ArrayList<>();
            sent.add(statement.fill(
                    mark -> {
                        Scripts.Bound made = valueOf.apply(mark);
                        Object value = made.value();
                        String constant = typed && value == null
                                ? scripts.anyConstant(made.type())
                                : scripts.constant(value, made.type());
                        if (constant == null) {
                            return withoutConstants(value, made.type(), questions);
                        }
                        return value == null && !typed ? ifNull(value(mark).type) : constant;
                    },
                    this::quoted));
            bound.add(questions);
        }
        return new Script(script.commands(), sent, bound, script.place());
    }

    private String quoted(String code) {
        return requireNonNull(scripts.constant(code, Type.TEXT));
    }

    /**
     * A bind parameter takes the type of whatever it is compared with, which would round or truncate the value. A
     * condition therefore inlines numbers, and may cast other values.
     */
    private String withoutConstants(@Nullable Object value, Type type, List<Scripts.Bound> questions) {
        if (isCondition()
                && (value == null
                        ? type.kind().isNumber()
                        : value instanceof Number number && Numbers.isFinite(number))) {
            return value == null ? NULL_NUMBER : "(" + ValueText.of(value) + ")";
        }
        questions.add(new Scripts.Bound(value, type));
        String cast = switch (type.kind()) {
            case TEXT, ANY ->
                value instanceof Boolean
                        ? "BOOLEAN"
                        : "VARCHAR("
                                + Math.max(
                                        1,
                                        value == null ? 0 : ValueText.of(value).getBytes(UTF_8).length) + ")";
            case BOOLEAN, DATE, TIMESTAMP -> type.kind().name();
            case DATE_OR_TIMESTAMP -> value instanceof LocalDate ? "DATE" : "TIMESTAMP";
            default -> null;
        };
        return use == Use.TYPED_CONDITION && cast != null ? "CAST(? AS " + cast + ")" : "?";
    }

    /** Returns the pieces of a statement, which the server concatenates. */
    List<Operand> inLoop(int statement, LoopBuilder.Operands operands) {
        return statements.get(statement).split().stream()
                .map(piece -> {
                    List<Binds.Mark> own = piece.marks();
                    if (own.isEmpty()) {
                        return List.<Operand>of(new LoopProgram.Sql(piece.fill(mark -> "", this::quoted)));
                    } else if (piece.pieces().get(0) instanceof Binds.Mark mark && !isInput(value(mark))) {
                        return List.of(new LoopProgram.Sql(" "), ofResult(mark, operands), new LoopProgram.Sql(" "));
                    }
                    return List.of(operands.made(
                            own.stream().map(mark -> value(mark).field).toList(),
                            Type.TEXT,
                            row -> piece.fill(
                                    mark -> {
                                        Scripts.Bound made = convert(mark, row);
                                        return operands.constant(made.value(), made.type(), ifNull(value(mark).type));
                                    },
                                    this::quoted)));
                })
                .flatMap(List::stream)
                .toList();
    }

    /** The server passes an earlier step's result to the statement by itself. */
    private Operand ofResult(Binds.Mark mark, LoopBuilder.Operands operands) {
        MarkValue value = value(mark);
        PlaceTypes.Wanted place = value.wanted();
        if (place == null) {
            return operands.literal(
                    value.field,
                    value.type,
                    ifNull(value.type),
                    row -> convert(mark, row).value());
        } else if (place.hold() != PlaceTypes.Hold.STORED) {
            throw new Obstacle("Callpipe must read the result " + mark.name() + " as "
                    + place.type().name());
        }
        return operands.literal(value.field, place.type(), "NULL", row -> asWanted(mark, row));
    }
}
