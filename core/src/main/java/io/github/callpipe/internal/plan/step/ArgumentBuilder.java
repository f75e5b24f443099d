package io.github.callpipe.internal.plan.step;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.dialect.LoopProgram.LoopOperand;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.loop.FieldOrigin;
import io.github.callpipe.internal.plan.loop.LoopBuilder;
import io.github.callpipe.internal.plan.loop.StepInputs;
import io.github.callpipe.internal.plan.match.ArgumentExpression;
import io.github.callpipe.internal.plan.match.ParameterBinding;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import io.github.callpipe.internal.value.convert.LiteralRules;
import io.github.callpipe.internal.value.convert.ValueConverter;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the arguments of a call from a row. Building is synchronized, because rows are prepared on one thread and
 * replayed on another, and a converter learns from the values in its column.
 */
final class ArgumentBuilder {
    private interface ValueMaker {
        /**
         * Builds one value.
         *
         * @param line the group's row from which an array element is built, or null outside an array element
         */
        @Nullable
        Object make(WorkRow row, @Nullable WorkRow line);
    }

    private final List<ParameterBinding> bindings;
    private final StepInputs stepInputs;
    private final LiteralRules literalRules;
    private final InputValueFormat inputValueFormat;
    private final ValueMaker[] makers;

    ArgumentBuilder(
            List<ParameterBinding> bindings,
            StepInputs stepInputs,
            LiteralRules literalRules,
            InputValueFormat inputValueFormat) {
        this.bindings = bindings;
        this.stepInputs = stepInputs;
        this.literalRules = literalRules;
        this.inputValueFormat = inputValueFormat;
        this.makers = new ValueMaker[bindings.size()];
        for (int i = 0; i < makers.length; i++) {
            try {
                makers[i] = makerFor(
                        bindings.get(i).argument(), bindings.get(i).parameter().type());
            } catch (BadValueException e) {
                BadValueException refusal = withParameterName(e, i);
                if (!stepInputs.fields().isEmpty()) {
                    throw JobErrors.refused(
                            Setting.ARG, " would fail every row: " + refusal.getMessage() + ".", refusal.remedies());
                }
                makers[i] = (row, line) -> {
                    throw e;
                };
            }
        }
    }

    private ValueMaker makerFor(ArgumentExpression argumentExpression, Type type) {
        if (argumentExpression instanceof ArgumentExpression.ConstantArgument constantArgument) {
            Object value = new ValueConverter(Type.TEXT, type, literalRules, inputValueFormat)
                    .convert(constantArgument.value(), 0);
            return (row, line) -> value;
        } else if (argumentExpression instanceof ArgumentExpression.FieldArgument one) {
            return fieldMaker(
                    one.field(),
                    new ValueConverter(stepInputs.fields().get(one.field()), type, literalRules, inputValueFormat));
        } else if (argumentExpression instanceof ArgumentExpression.CompositeArgument composite) {
            return compositeMaker(composite.attributes(), type.attributes());
        } else if (argumentExpression instanceof ArgumentExpression.ArrayOfRowsArgument array) {
            ValueMaker element = makerFor(array.element(), type.element());
            return (row, outer) -> elementPerGroupRow(row, element);
        }
        ValueConverter toJson = new ValueConverter(Type.ANY, type, literalRules);
        return (row, line) -> toJson.convert(
                line != null || !stepInputs.grouped() ? rowAsMap(row, line) : elementPerGroupRow(row, this::rowAsMap));
    }

    private ValueMaker fieldMaker(int field, ValueConverter valueConverter) {
        boolean perLine = stepInputs.variesWithinGroup(field);
        return (row, line) -> {
            if (line != null) {
                return valueConverter.convert(stepInputs.valueInGroupMember(row, line, field), line.number());
            }
            Object value = valueConverter.convert(row.values()[field], row.number());
            if (perLine) {
                checkSameAcrossGroup(row, field, value, valueConverter);
            }
            return value;
        };
    }

    private void checkSameAcrossGroup(WorkRow row, int field, @Nullable Object value, ValueConverter valueConverter) {
        Object first = row.values()[field];
        for (WorkRow line : row.memberRows()) {
            Object own = stepInputs.valueInGroupMember(row, line, field);
            if (!Objects.deepEquals(own, first) && !isSame(valueConverter.convert(own, line.number()), value)) {
                throw BadValueException.of("it takes one value, but the rows of the group differ in "
                        + stepInputs.fields().get(field).name() + ": "
                        + inputValueFormat.places().describeRowWithLine(row.number()) + " has "
                        + ValueText.forMessage(first)
                        + ", and " + inputValueFormat.places().describeRowWithLine(line.number()) + " has "
                        + ValueText.forMessage(own));
            }
        }
    }

    private static boolean isSame(@Nullable Object one, @Nullable Object other) {
        return (one instanceof BigDecimal a && other instanceof BigDecimal b)
                ? a.compareTo(b) == 0
                : Objects.deepEquals(one, other);
    }

    private ValueMaker compositeMaker(List<ArgumentExpression> parts, List<Field> attributes) {
        List<ValueMaker> members = IntStream.range(0, parts.size())
                .mapToObj(i -> makerFor(parts.get(i), attributes.get(i).type()))
                .toList();
        return (row, line) -> {
            Map<String, @Nullable Object> value = new LinkedHashMap<>();
            for (int i = 0; i < members.size(); i++) {
                try {
                    value.put(attributes.get(i).name(), members.get(i).make(row, line));
                } catch (BadValueException e) {
                    throw e.at("attribute " + attributes.get(i).name());
                }
            }
            return value;
        };
    }

    private List<@Nullable Object> elementPerGroupRow(WorkRow row, ValueMaker element) {
        List<@Nullable Object> elements = new ArrayList<>(row.size());
        for (WorkRow line : row.memberRows()) {
            try {
                elements.add(element.make(row, line));
            } catch (BadValueException e) {
                throw e.at(inputValueFormat.places().describeRowWithLine(line.number()));
            }
        }
        return elements;
    }

    private Map<String, @Nullable Object> rowAsMap(WorkRow row, @Nullable WorkRow line) {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        for (int i = 0; i < stepInputs.fields().size(); i++) {
            object.put(
                    stepInputs.fields().get(i).name(),
                    line == null ? row.values()[i] : stepInputs.valueInGroupMember(row, line, i));
        }
        return object;
    }

    synchronized @Nullable Object[] buildAll(WorkRow row) {
        @Nullable Object[] arguments = new Object[makers.length];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = make(i, row);
        }
        return arguments;
    }

    private synchronized @Nullable Object buildOne(int index, WorkRow row) {
        return make(index, row);
    }

    private @Nullable Object make(int index, WorkRow row) {
        try {
            return makers[index].make(row, null);
        } catch (BadValueException e) {
            throw withParameterName(e, index);
        }
    }

    private BadValueException withParameterName(BadValueException refusal, int index) {
        Parameter parameter = bindings.get(index).parameter();
        return refusal.at(
                "parameter " + parameter.label() + " (" + parameter.type().name() + ")");
    }

    KnownArguments knownArguments() {
        List<Integer> known = IntStream.range(0, makers.length)
                .filter(i -> bindings
                        .get(i)
                        .argument()
                        .usedFieldIndexes(stepInputs.fields().size())
                        .stream()
                        .allMatch(field -> stepInputs.origins().get(field) instanceof FieldOrigin.KnownUpFront))
                .boxed()
                .toList();
        return new KnownArguments(
                known.stream()
                        .map(i -> bindings.get(i).parameter())
                        .map(parameter -> new Field(parameter.label(), parameter.type()))
                        .toList(),
                source -> {
                    WorkRow row = stepInputs.withKnownValues(source);
                    List<@Nullable Object> values = new ArrayList<>(known.size());
                    known.forEach(i -> values.add(buildOne(i, row)));
                    return values;
                });
    }

    List<LoopOperand> toLoopOperands(LoopBuilder.OperandFactory operandFactory) {
        return IntStream.range(0, makers.length)
                .mapToObj(i -> {
                    ParameterBinding parameterBinding = bindings.get(i);
                    Type type = parameterBinding.parameter().type();
                    return parameterBinding.fieldIndex() >= 0
                            ? operandFactory.fieldValue(parameterBinding.fieldIndex(), type, row -> buildOne(i, row))
                            : operandFactory.clientValue(
                                    parameterBinding
                                            .argument()
                                            .usedFieldIndexes(
                                                    stepInputs.fields().size()),
                                    type,
                                    row -> buildOne(i, row));
                })
                .toList();
    }

    /**
     * Converts each field that an INOUT value would have replaced to the parameter's type. A value that cannot be
     * converted becomes null.
     */
    void convertInOuts(WorkRow row, @Nullable Object[] output) {
        for (int i = makers.length - 1; i >= 0; i--) {
            ParameterBinding parameterBinding = bindings.get(i);
            if (parameterBinding.fieldIndex() >= 0
                    && parameterBinding.parameter().direction().gives()) {
                try {
                    output[parameterBinding.fieldIndex()] = buildOne(i, row);
                } catch (BadValueException e) {
                    output[parameterBinding.fieldIndex()] = null;
                }
            }
        }
    }
}
