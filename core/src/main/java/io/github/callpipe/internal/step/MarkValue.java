package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Literals;
import io.github.callpipe.internal.value.LooseText;
import io.github.callpipe.internal.value.Spelling;
import org.jspecify.annotations.Nullable;

/**
 * Computes the value of one {@code :field} placeholder for a row, in the same way as a routine's argument. It learns
 * from the values in its column, so only one thread may use it at a time.
 */
final class MarkValue {
    final int field;

    /** This is the field's type, or the number type if the placeholder must be a number regardless of its field. */
    final Type type;

    private final String name;
    private final Scripts scripts;
    private final Converter asType;
    private final boolean isNumber;
    private PlaceTypes.@Nullable Wanted wanted;
    private @Nullable Converter toPlace;
    private @Nullable LooseText loose;

    private MarkValue(String name, int field, Type type, Converter asType, boolean isNumber, Scripts scripts) {
        this.name = name;
        this.field = field;
        this.type = type;
        this.asType = asType;
        this.isNumber = isNumber;
        this.scripts = scripts;
    }

    /** Creates a binder that sends the field's value unchanged, until {@link #place} supplies an expected type. */
    static MarkValue of(String name, int field, Field source, Scripts scripts) {
        return new MarkValue(
                name, field, source.type(), new Converter(source, Type.TEXT, new Literals() {}, null), false, scripts);
    }

    static MarkValue ofNumber(String name, int field, Field source, Type number, Spelling spelling, Scripts scripts) {
        return new MarkValue(
                name, field, number, new Converter(source, number, new Literals() {}, spelling), true, scripts);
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
    void place(Field source, PlaceTypes.@Nullable Wanted place, boolean isInput, PlanContext context) {
        boolean wantsText = place != null
                && (place.type().kind() == Kind.TEXT || place.type().kind() == Kind.OTHER);
        boolean needsReading = mayBeText() && (isInput || (place != null && !wantsText));
        boolean mayNotFit = place != null
                && place.hold() == PlaceTypes.Hold.STORED
                && (isInput || !wantsText)
                && !Converter.takesAll(type, place.type());
        if (place != null && (needsReading || mayNotFit)) {
            wanted = place;
            toPlace = new Converter(source, place.type(), context.dialect().literals(), context.spelling());
        }
        if (needsReading && (place == null || place.hold() == PlaceTypes.Hold.LIKELY)) {
            loose = new LooseText(source, context.spelling());
        }
    }

    /** Returns null if the field's value is sent unchanged. */
    PlaceTypes.@Nullable Wanted wanted() {
        return wanted;
    }

    /** Converts the value to the expected type, which must be known. */
    @Nullable
    Object asWanted(Input row) {
        try {
            return requireNonNull(toPlace).convert(row.values()[field], row.number());
        } catch (BadValue e) {
            throw e.at(":" + name + " (" + requireNonNull(wanted).type().name() + ")");
        }
    }

    Scripts.Bound of(Input row) {
        Object given = row.values()[field];
        PlaceTypes.Wanted place = wanted;
        if (place != null
                && (place.hold() == PlaceTypes.Hold.STORED
                        || (place.hold() == PlaceTypes.Hold.READ && given instanceof String))) {
            Object value = asWanted(row);
            return value == null ? new Scripts.Bound(null, place.type()) : scripts.inPlace(value, place.type());
        } else if (given instanceof String text && loose != null && loose.isLoose(text, row.number())) {
            return new Scripts.Bound(ValueText.sql(plainly(text, row)), Type.TEXT);
        } else if (place != null
                && place.hold() == PlaceTypes.Hold.LIKELY
                && place.type().kind().isNumber()
                && isPlainNumber(given)) {
            // The conversion only checks that the value fits. The value is sent unchanged, because it may first be
            // compared with text.
            Object unused = asWanted(row);
        }
        try {
            return new Scripts.Bound(
                    isNumber || given instanceof String
                            ? asType.convert(given, row.number())
                            : asType.withoutNoise(given),
                    type);
        } catch (BadValue e) {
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
    private Object plainly(String text, Input row) {
        if (wanted == null) {
            throw BadValue.unreadable(
                            text,
                            "may be a date or a number, which the database could misread, and the statement does not show what it is meant as. Write CAST(:"
                                    + name + " AS DATE), or the same with a type of numbers or of text")
                    .at(":" + name);
        }
        return requireNonNull(asWanted(row));
    }
}
