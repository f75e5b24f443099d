package io.github.callpipe.internal.value;

import io.github.callpipe.internal.input.Places;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Words;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The user's settings for how the input formats numbers and dates.
 *
 * @param dateFormat a Java date pattern
 * @param places the input's files, each of which may format values in its own way
 */
public record Spelling(@Nullable Locale locale, @Nullable String dateFormat, Places places) {
    public static final Spelling UNSAID = new Spelling(null, null);

    public Spelling {
        if (dateFormat != null) {
            DateSpellings.formatter(dateFormat, Locale.ENGLISH);
        }
    }

    public Spelling(@Nullable Locale locale, @Nullable String dateFormat) {
        this(locale, dateFormat, Places.NONE);
    }

    public Spelling in(Places files) {
        return new Spelling(locale, dateFormat, files);
    }

    /** Parses a language tag such as de or en-US. The POSIX form, such as en_US.UTF-8, is accepted too. */
    public static Locale locale(String tag) {
        Locale locale = Locale.forLanguageTag(tag.replaceFirst("[.@].*", "").replace('_', '-'));
        if (!List.of(Locale.getISOLanguages()).contains(locale.getLanguage())) {
            throw Problem.refused(
                    Setting.LOCALE,
                    " " + Words.quoted(tag) + " is unknown. Write a language tag, such as de, fr-CH or en-US.");
        }
        return locale;
    }
}
