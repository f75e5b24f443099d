package io.github.callpipe.internal.plan.step;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.plan.row.WorkRow;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.ValueText;
import io.github.callpipe.internal.value.convert.AmbiguousTextDetector;
import io.github.callpipe.internal.value.convert.InputValueFormat;
import io.github.callpipe.internal.value.convert.LiteralRules;
import io.github.callpipe.internal.value.convert.ValueConverter;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Computes the value of one {@code :field} placeholder for a row, in the same way as a routine's argument. It learns
 * from the values in its column, so only one thread may use it at a time.
 */
final class PlaceholderBinder {
    final int field;

    /** This is the field's type, or the number type if the placeholder must be a number regardless of its field. */
    final Type type;

    private final String name;
    private final ScriptSupport scriptSupport;
    private final ValueConverter asType;
    private final boolean isNumber;
    private PlaceholderTypeResolver.@Nullable ExpectedType expectedType;
    private @Nullable ValueConverter toExpectedType;
    private @Nullable AmbiguousTextDetector ambiguityDetector;

    private PlaceholderBinder(
            String name, int field, Type type, ValueConverter asType, boolean isNumber, ScriptSupport scriptSupport) {
        this.name = name;
        this.field = field;
        this.type = type;
        this.asType = asType;
        this.isNumber = isNumber;
        this.scriptSupport = scriptSupport;
    }

    /** Creates a binder that sends the field's value unchanged, until {@link #setExpectedType} supplies an expected type. */
    static PlaceholderBinder of(String name, int field, Field source, ScriptSupport scriptSupport) {
        return new PlaceholderBinder(
                name,
                field,
                source.type(),
                new ValueConverter(source, Type.TEXT, new LiteralRules() {}, null),
                false,
                scriptSupport);
    }

    static PlaceholderBinder ofNumber(
            String name,
            int field,
            Field source,
            Type number,
            InputValueFormat inputValueFormat,
            ScriptSupport scriptSupport) {
        return new PlaceholderBinder(
                name,
                field,
                number,
                new ValueConverter(source, number, new LiteralRules() {}, inputValueFormat),
                true,
                scriptSupport);
    }

    /** Returns whether the database would have to parse the value from text. */
    boolean mayBeText() {
        return type.kind() == Kind.TEXT || type.kind() == Kind.ANY;
    }

    boolean isNumber() {
        return isNumber;
    }

    /**
     * Records the type that the statement expects for this placeholder.
     *
     * @param place the expected type, or null if it is unknown
     * @param isInput whether the value is known before any step runs. An earlier result that needs no parsing stays
     *     in the server.
     */
    void setExpectedType(
            Field source, PlaceholderTypeResolver.@Nullable ExpectedType place, boolean isInput, PlanContext context)
            throws SQLException {
        boolean wantsText = place != null
                && (place.type().kind() == Kind.TEXT || place.type().kind() == Kind.OTHER);
        boolean needsReading = mayBeText() && (isInput || (place != null && !wantsText));
        boolean mayNotFit = place != null
                && place.strictness() == PlaceholderTypeResolver.TypeStrictness.STORED
                && (isInput || !wantsText)
                && !ValueConverter.alwaysFits(type, place.type());
        if (place != null && (needsReading || mayNotFit)) {
            expectedType = place;
            boolean dayFirst = needsReading && place.type().kind().isTemporal() && scriptSupport.declaresDayFirst();
            toExpectedType = new ValueConverter(
                    source,
                    place.type(),
                    context.dialect().literals(),
                    dayFirst ? context.spelling().withDayFirst() : context.spelling());
        }
        if (needsReading && (place == null || place.strictness() == PlaceholderTypeResolver.TypeStrictness.LIKELY)) {
            ambiguityDetector = new AmbiguousTextDetector(source, context.spelling());
        }
    }

    /** Returns null if the field's value is sent unchanged. */
    PlaceholderTypeResolver.@Nullable ExpectedType expectedType() {
        return expectedType;
    }

    /** Converts the value to the expected type, which must be known. */
    @Nullable
    Object convertToExpectedType(WorkRow row) {
        try {
            return requireNonNull(toExpectedType).convert(row.values()[field], row.number());
        } catch (BadValueException e) {
            throw e.at(":" + name + " (" + requireNonNull(expectedType).type().name() + ")");
        }
    }

    ScriptSupport.BindValue bind(WorkRow row) {
        Object given = row.values()[field];
        PlaceholderTypeResolver.ExpectedType place = expectedType;
        if (place != null
                && (place.strictness() == PlaceholderTypeResolver.TypeStrictness.STORED
                        || (place.strictness() == PlaceholderTypeResolver.TypeStrictness.READ
                                && given instanceof String))) {
            Object value = convertToExpectedType(row);
            return value == null
                    ? new ScriptSupport.BindValue(null, place.type())
                    : scriptSupport.bindValueForPlaceholder(value, place.type());
        } else if (given instanceof String text
                && ambiguityDetector != null
                && ambiguityDetector.isAmbiguous(text, row.number())) {
            return new ScriptSupport.BindValue(ValueText.toSqlText(disambiguate(text, row)), Type.TEXT);
        } else if (place != null
                && place.strictness() == PlaceholderTypeResolver.TypeStrictness.LIKELY
                && place.type().kind().isNumber()
                && isPlainNumber(given)) {
            // The conversion only checks that the value fits. The value is sent unchanged, because it may first be
            // compared with text.
            Object unused = convertToExpectedType(row);
        }
        try {
            return new ScriptSupport.BindValue(
                    isNumber || given instanceof String
                            ? asType.convert(given, row.number())
                            : asType.withoutSpreadsheetNoise(given),
                    type);
        } catch (BadValueException e) {
            throw isNumber ? e.at(":" + name) : e;
        }
    }

    private static boolean isPlainNumber(@Nullable Object value) {
        Object number = value instanceof String text ? Numbers.parse(text) : value;
        return number instanceof Number own && Numbers.isFinite(own);
    }

    /**
     * Converts ambiguous text to an unambiguous form if the statement shows which type is meant, and otherwise refuses
     * the text.
     */
    private Object disambiguate(String text, WorkRow row) {
        if (expectedType == null) {
            throw BadValueException.unreadable(
                            text,
                            "may be a date or a number, which the database could misread, and the statement does not show what it is meant as. Write CAST(:"
                                    + name + " AS DATE), or the same with a type of numbers or of text")
                    .at(":" + name);
        }
        return requireNonNull(convertToExpectedType(row));
    }
}
