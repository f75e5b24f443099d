package io.github.callpipe.internal.engine.account;

import io.github.callpipe.Account;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import io.github.callpipe.internal.value.convert.LiteralRules;
import io.github.callpipe.internal.value.convert.ValueConverter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Adds up input fields exactly, reading each value as a numeric parameter would. Any thread may use an instance. */
public final class ControlTotals {
    static final ControlTotals NONE = new ControlTotals(List.of(), List.of(), InputValueFormat.UNSPECIFIED);

    enum Bucket {
        INPUT,
        DONE,
        REJECTED,
        SKIPPED
    }

    private static final class FieldTotals {
        private final String name;
        private final int column;
        private final ValueConverter converter;
        private final Map<Bucket, BigDecimal> totals = new EnumMap<>(Bucket.class);
        private long notNumbers;

        FieldTotals(Field field, int column, InputValueFormat spelling) {
            this.name = field.name();
            this.column = column;
            this.converter =
                    new ValueConverter(field, Type.of(Type.Kind.DECIMAL, "decimal"), new LiteralRules() {}, spelling);
        }

        /** Returns null if the value is not a number. */
        @Nullable
        BigDecimal read(@Nullable Object[] values, long row) {
            try {
                Object number = converter.convert(values[column], row);
                return number == null ? BigDecimal.ZERO : number instanceof BigDecimal exact ? exact : null;
            } catch (BadValueException e) {
                return null;
            }
        }

        Account.Sum toSum(boolean isInputComplete) {
            int scale = Math.max(
                    0,
                    totals.values().stream().mapToInt(BigDecimal::scale).max().orElse(0));
            Function<Bucket, BigDecimal> total =
                    bucket -> totals.getOrDefault(bucket, BigDecimal.ZERO).setScale(scale, RoundingMode.UNNECESSARY);
            BigDecimal withOutcome =
                    total.apply(Bucket.DONE).add(total.apply(Bucket.REJECTED)).add(total.apply(Bucket.SKIPPED));
            return new Account.Sum(
                    name,
                    isInputComplete ? total.apply(Bucket.INPUT) : withOutcome,
                    total.apply(Bucket.DONE),
                    total.apply(Bucket.REJECTED),
                    total.apply(Bucket.SKIPPED),
                    isInputComplete ? total.apply(Bucket.INPUT).subtract(withOutcome) : null,
                    notNumbers);
        }
    }

    private final List<FieldTotals> fields;

    /** Refuses a name that the input lacks. */
    public ControlTotals(List<String> names, List<Field> input, InputValueFormat spelling) {
        this.fields = names.stream()
                .map(name -> NameMatch.requireFieldIndex(MessageText.of(Setting.SUM, " " + name), name, input))
                .distinct()
                .map(column -> new FieldTotals(input.get(column), column, spelling))
                .toList();
    }

    boolean isEmpty() {
        return fields.isEmpty();
    }

    /** @param sign 1 to add the row, or -1 to take it out again */
    void add(Bucket bucket, WorkRow row, int sign) {
        if (!isEmpty()) {
            row.memberRows().forEach(line -> addLine(bucket, line, sign));
        }
    }

    private synchronized void addLine(Bucket bucket, WorkRow line, int sign) {
        for (FieldTotals field : fields) {
            BigDecimal amount = line.raw() != null ? null : field.read(line.values(), line.number());
            if (amount != null) {
                field.totals.merge(bucket, sign < 0 ? amount.negate() : amount, BigDecimal::add);
            } else if (bucket == Bucket.INPUT) {
                field.notNumbers++;
            }
        }
    }

    synchronized List<Account.Sum> toSums(boolean isInputComplete) {
        return fields.stream().map(field -> field.toSum(isInputComplete)).toList();
    }
}
