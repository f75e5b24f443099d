package io.github.callpipe.internal.plan.step;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.LoopProgram.LoopOperand;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.plan.loop.FieldOrigin;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.LoopNotPossibleException;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.sql.NumericPlaceholderFinder;
import io.github.callpipe.internal.sql.ParameterizedSql;
import io.github.callpipe.internal.sql.SqlTokens;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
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
    enum StatementPurpose {
        SCRIPT,
        SELECT,
        /** In a condition, text that appears next to a number is treated as a number. */
        CONDITION,
        /** This is like CONDITION, and each value that is sent as a bind parameter is also cast to its type. */
        TYPED_CONDITION
    }

    /** The database can resolve an operator for this typed null, which it cannot do for a bare NULL. */
    private static final String NULL_NUMBER = "NULLIF(0, 0)";

    private final ParsedScript parsedScript;
    private final ScriptSupport scriptSupport;
    private final StatementPurpose purpose;
    private final StepInputs stepInputs;
    private final List<ParameterizedSql> statements;
    private final List<ParameterizedSql.NamedPlaceholder> placeholders;

    /** The map compares by identity, because equal placeholders in two statements may need different types. */
    private final IdentityHashMap<ParameterizedSql.NamedPlaceholder, PlaceholderBinder> bindersByPlaceholder =
            new IdentityHashMap<>();

    /** Refuses a placeholder that matches no field. */
    BoundScript(
            ParsedScript parsedScript,
            StepInputs stepInputs,
            ScriptSupport scriptSupport,
            StatementPurpose purpose,
            PlanContext context)
            throws SQLException {
        this.parsedScript = parsedScript;
        this.scriptSupport = scriptSupport;
        this.purpose = purpose;
        this.stepInputs = stepInputs;
        this.statements = parsedScript.sqlTexts().stream()
                .map(text -> ParameterizedSql.parse(
                        text,
                        scriptSupport.syntax(),
                        name -> !NameMatch.bestMatches(name, stepInputs.names()).isEmpty()))
                .toList();
        this.placeholders = statements.stream()
                .flatMap(parameterizedSql -> parameterizedSql.placeholders().stream())
                .toList();
        for (ParameterizedSql.NamedPlaceholder mark : placeholders) {
            int field = fieldOf(mark);
            bindersByPlaceholder.put(
                    mark,
                    mark.isCount()
                            ? asNumber(mark, field, Type.BIGINT, context)
                            : PlaceholderBinder.of(
                                    mark.name(), field, stepInputs.fields().get(field), scriptSupport));
        }
        if (isCondition()) {
            Set<Integer> numbers = NumericPlaceholderFinder.find(
                    new SqlTokens(parsedScript.sqlTexts().get(0), scriptSupport.syntax()),
                    placeholderTokens(kind -> kind == Kind.TEXT || kind == Kind.ANY),
                    placeholderTokens(Kind::isNumber));
            bindersByPlaceholder.replaceAll((mark, value) -> numbers.contains(mark.tokenIndex())
                    ? asNumber(mark, value.field, Type.of(Kind.DECIMAL, "numeric"), context)
                    : value);
        }
        resolveExpectedTypes(context);
    }

    private int fieldOf(ParameterizedSql.NamedPlaceholder mark) {
        int field = NameMatch.requireFieldIndex(":" + mark.name(), mark.name(), stepInputs.fields());
        String other = stepInputs.findFieldWithSameInputName(field);
        JobErrors.require(
                other == null
                        || placeholders.stream()
                                .anyMatch(used -> used.name().equalsIgnoreCase(other)
                                        && !used.name().equals(mark.name())),
                ":" + mark.name() + " matches two columns of the input. Write :" + other
                        + " for the other one, or rename one of them in the file or in a fields step.");
        return field;
    }

    private PlaceholderBinder asNumber(
            ParameterizedSql.NamedPlaceholder mark, int field, Type type, PlanContext context) {
        return PlaceholderBinder.ofNumber(
                mark.name(), field, stepInputs.fields().get(field), type, context.spelling(), scriptSupport);
    }

    private void resolveExpectedTypes(PlanContext context) throws SQLException {
        PlaceholderTypeResolver types = new PlaceholderTypeResolver(scriptSupport, context);
        for (ParameterizedSql statement : statements) {
            List<ParameterizedSql.NamedPlaceholder> open = statement.placeholders().stream()
                    .filter(mark -> !binderFor(mark).isNumber())
                    .toList();
            IdentityHashMap<ParameterizedSql.NamedPlaceholder, PlaceholderTypeResolver.ExpectedType> wanted =
                    types.resolve(statement, open, mark -> binderFor(mark).mayBeText(), this::typedSampleSql);
            for (ParameterizedSql.NamedPlaceholder mark : open) {
                PlaceholderBinder value = binderFor(mark);
                value.setExpectedType(stepInputs.fields().get(value.field), wanted.get(mark), isInput(value), context);
            }
        }
    }

    private boolean isInput(PlaceholderBinder value) {
        return stepInputs.origins().get(value.field) instanceof FieldOrigin.KnownUpFront;
    }

    /** Returns SQL that has the same type as the placeholder's values. */
    private String typedSampleSql(ParameterizedSql.NamedPlaceholder mark) {
        Type type = binderFor(mark).type;
        return type.kind() == Kind.INTEGER
                ? "1"
                : type.kind().isNumber() ? "1.5" : requireNonNullElse(scriptSupport.sampleSqlLiteral(type), "NULL");
    }

    private boolean isCondition() {
        return purpose == StatementPurpose.CONDITION || purpose == StatementPurpose.TYPED_CONDITION;
    }

    private Set<Integer> placeholderTokens(Predicate<Kind> wanted) {
        return placeholders.stream()
                .filter(mark -> wanted.test(binderFor(mark).type.kind()))
                .map(ParameterizedSql.NamedPlaceholder::tokenIndex)
                .collect(Collectors.toSet());
    }

    private PlaceholderBinder binderFor(ParameterizedSql.NamedPlaceholder mark) {
        return requireNonNull(bindersByPlaceholder.get(mark));
    }

    /** Returns the indexes of the fields that the script uses, without duplicates. */
    List<Integer> usedFields() {
        return placeholders.stream()
                .map(mark -> binderFor(mark).field)
                .distinct()
                .toList();
    }

    /** Returns the indexes of the fields that the script uses as this kind of value. */
    List<Integer> usedFields(Kind kind) {
        return placeholders.stream()
                .map(this::binderFor)
                .filter(value -> value.type.kind() == kind)
                .map(value -> value.field)
                .distinct()
                .toList();
    }

    /** Returns the script for a generic sample row, so that the database can validate it. */
    ParsedScript sample() {
        return fillPlaceholders(
                mark -> new ScriptSupport.BindValue(mark.isCount() ? 1L : null, binderFor(mark).type), false);
    }

    /**
     * Works like {@link #sample()}, but with literals that have the same types as a real row's values.
     *
     * @param numbers the untyped fields to treat as numbers
     * @param fractions whether numbers that can have a fractional part get one
     */
    ParsedScript sample(Collection<Integer> numbers, boolean fractions) {
        return fillPlaceholders(
                mark -> {
                    Kind kind = numbers.contains(binderFor(mark).field) && !mark.isCount()
                            ? Kind.DECIMAL
                            : binderFor(mark).type.kind();
                    Object sample = switch (kind) {
                        case BOOLEAN -> true;
                        case INTEGER -> 1L;
                        case DECIMAL -> fractions ? new BigDecimal("1.5") : BigDecimal.ONE;
                        case REAL, DOUBLE -> 1.5;
                        default -> null;
                    };
                    return new ScriptSupport.BindValue(sample, binderFor(mark).type);
                },
                true);
    }

    @Override
    public ParsedScript scriptFor(WorkRow row) {
        return fillPlaceholders(mark -> convert(mark, row), false);
    }

    /**
     * This method is synchronized because rows are prepared on one thread and replayed on another, and a converter
     * learns from the values in its column.
     */
    private synchronized ScriptSupport.BindValue convert(ParameterizedSql.NamedPlaceholder mark, WorkRow row) {
        return binderFor(mark).bind(row);
    }

    private synchronized @Nullable Object convertToExpectedType(ParameterizedSql.NamedPlaceholder mark, WorkRow row) {
        return binderFor(mark).convertToExpectedType(row);
    }

    private String nullLiteral(Type type) {
        return purpose != StatementPurpose.SCRIPT && type.kind().isNumber() ? NULL_NUMBER : "NULL";
    }

    /**
     * Builds the script with a value for each placeholder.
     *
     * @param typed whether a null stands for an arbitrary value of its type
     */
    private ParsedScript fillPlaceholders(
            Function<ParameterizedSql.NamedPlaceholder, ScriptSupport.BindValue> valueOf, boolean typed) {
        List<String> sent = new ArrayList<>(statements.size());
        List<List<ScriptSupport.BindValue>> bound = new ArrayList<>(statements.size());
        for (ParameterizedSql statement : statements) {
            List<ScriptSupport.BindValue> questions = new ArrayList<>();
            sent.add(statement.substitute(
                    mark -> {
                        ScriptSupport.BindValue made = valueOf.apply(mark);
                        Object value = made.value();
                        String constant = typed && value == null
                                ? scriptSupport.sampleSqlLiteral(made.type())
                                : scriptSupport.toSqlLiteral(value, made.type());
                        if (constant == null) {
                            return asBindParameter(value, made.type(), questions);
                        }
                        return value == null && !typed ? nullLiteral(binderFor(mark).type) : constant;
                    },
                    this::quoted));
            bound.add(questions);
        }
        return new ParsedScript(parsedScript.commands(), sent, bound, parsedScript.label());
    }

    private String quoted(String code) {
        return requireNonNull(scriptSupport.toSqlLiteral(code, Type.TEXT));
    }

    /**
     * A bind parameter takes the type of whatever it is compared with, which would round or truncate the value. A
     * condition therefore inlines numbers, and may cast other values.
     */
    private String asBindParameter(@Nullable Object value, Type type, List<ScriptSupport.BindValue> questions) {
        if (isCondition()
                && (value == null
                        ? type.kind().isNumber()
                        : value instanceof Number number && Numbers.isFinite(number))) {
            return value == null ? NULL_NUMBER : "(" + ValueText.of(value) + ")";
        }
        questions.add(new ScriptSupport.BindValue(value, type));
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
        return purpose == StatementPurpose.TYPED_CONDITION && cast != null ? "CAST(? AS " + cast + ")" : "?";
    }

    /** Returns the pieces of a statement, which the server concatenates. */
    List<LoopOperand> toLoopOperands(int statement, LoopBuilder.OperandFactory operandFactory) {
        return statements.get(statement).splitIntoFragments().stream()
                .map(piece -> {
                    List<ParameterizedSql.NamedPlaceholder> own = piece.placeholders();
                    if (own.isEmpty()) {
                        return List.<LoopOperand>of(
                                new LoopProgram.SqlOperand(piece.substitute(mark -> "", this::quoted)));
                    } else if (piece.fragments().get(0) instanceof ParameterizedSql.NamedPlaceholder mark
                            && !isInput(binderFor(mark))) {
                        return List.of(
                                new LoopProgram.SqlOperand(" "),
                                operandForEarlierResult(mark, operandFactory),
                                new LoopProgram.SqlOperand(" "));
                    }
                    return List.of(operandFactory.clientValue(
                            own.stream().map(mark -> binderFor(mark).field).toList(),
                            Type.TEXT,
                            row -> piece.substitute(
                                    mark -> {
                                        ScriptSupport.BindValue made = convert(mark, row);
                                        return operandFactory.toSqlLiteral(
                                                made.value(), made.type(), nullLiteral(binderFor(mark).type));
                                    },
                                    this::quoted)));
                })
                .flatMap(List::stream)
                .toList();
    }

    /** The server passes an earlier step's result to the statement by itself. */
    private LoopOperand operandForEarlierResult(
            ParameterizedSql.NamedPlaceholder mark, LoopBuilder.OperandFactory operandFactory) {
        PlaceholderBinder value = binderFor(mark);
        PlaceholderTypeResolver.ExpectedType place = value.expectedType();
        if (place == null) {
            return operandFactory.fieldLiteral(
                    value.field,
                    value.type,
                    nullLiteral(value.type),
                    row -> convert(mark, row).value());
        } else if (place.strictness() != PlaceholderTypeResolver.TypeStrictness.STORED) {
            throw new LoopNotPossibleException("Callpipe must read the result " + mark.name() + " as "
                    + place.type().name());
        }
        return operandFactory.fieldLiteral(value.field, place.type(), "NULL", row -> convertToExpectedType(mark, row));
    }
}
