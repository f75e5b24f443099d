package io.github.callpipe.internal.message;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Message;
import io.github.callpipe.Remedy;
import io.github.callpipe.Wording;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A message that consists of text, settings and remedies. The advice for a remedy appears at the end of the line that
 * contains the remedy.
 */
public final class MessageText implements Message, Serializable {
    private static final long serialVersionUID = 1L;

    /** A setting, which each front end names in its own way. */
    public interface SettingReference extends Serializable {
        /** Returns the setting's job key. */
        String key();
    }

    /** A range of input rows, which {@link #withRowsNamed} can replace with a description that names their files. */
    public record RowReference(long first, long last, boolean withLine) implements Serializable {
        @Override
        public String toString() {
            return Words.rows(first, last);
        }
    }

    private final Serializable[] parts;

    private MessageText(Serializable[] parts) {
        this.parts = parts;
    }

    /**
     * Builds a message.
     *
     * @param parts each part is a setting, a remedy, a message, a collection of parts, or any other object, which
     *     is converted to a string
     */
    public static MessageText of(Object... parts) {
        return new MessageText(Stream.of(parts).flatMap(MessageText::flatten).toArray(Serializable[]::new));
    }

    private static Stream<Serializable> flatten(Object part) {
        if (part instanceof MessageText text) {
            return Stream.of(text.parts);
        } else if (part instanceof Collection<?> several) {
            return several.stream().flatMap(MessageText::flatten);
        }
        return Stream.of(
                part instanceof SettingReference || part instanceof Remedy || part instanceof RowReference
                        ? (Serializable) part
                        : part instanceof Message other ? other.in(Wording.java()) : part.toString());
    }

    public static RowReference rows(long first, long last) {
        return new RowReference(first, last, false);
    }

    /** Refers to rows that the user should look at, so that the message also shows their line in the file. */
    public static RowReference rowsWithLine(long first, long last) {
        return new RowReference(first, last, true);
    }

    public static RowReference row(long number) {
        return rows(number, number);
    }

    public MessageText withRowsNamed(Function<RowReference, String> naming) {
        return of(Stream.of(parts)
                .map(part -> part instanceof RowReference rowReference ? naming.apply(rowReference) : part)
                .toList());
    }

    /** Returns an exception's message, together with its remedies. */
    public static MessageText ofException(Throwable error) {
        if (error instanceof UncheckedIOException unchecked) {
            return ofException(requireNonNull(unchecked.getCause()));
        } else if (error instanceof CallpipeException own) {
            return of(own.message());
        }
        return error instanceof BadFileException file
                ? file.text()
                : of(Words.messageOf(error), error instanceof HasRemedies advised ? advised.remedies() : List.of());
    }

    @Override
    public String in(Wording wording) {
        StringBuilder text = new StringBuilder();
        List<Remedy> due = new ArrayList<>();
        for (Serializable part : parts) {
            if (part instanceof Remedy remedy) {
                due.add(remedy);
                continue;
            }
            String words = part instanceof SettingReference setting ? wording.name(setting.key()) : part.toString();
            int end = due.isEmpty() ? -1 : words.indexOf('\n');
            text.append(words, 0, Math.max(0, end));
            if (end >= 0) {
                appendAdvice(text, due, wording);
            }
            text.append(words, Math.max(0, end), words.length());
        }
        appendAdvice(text, due, wording);
        return text.toString();
    }

    private static void appendAdvice(StringBuilder text, List<Remedy> due, Wording wording) {
        String advice = due.stream()
                .distinct()
                .map(wording::advice)
                .filter(words -> !words.isEmpty())
                .collect(joining(" "));
        char last = text.isEmpty() ? ' ' : text.charAt(text.length() - 1);
        if (!advice.isEmpty()) {
            text.append(Character.isWhitespace(last) ? "" : last == '.' || last == '?' ? " " : ". ")
                    .append(advice);
        } else if (!due.isEmpty() && last == '\n') {
            // The line existed only for the advice, and there is no advice.
            text.setLength(text.length() - 1);
        }
        due.clear();
    }

    /** Returns the text without any advice, and with settings named by their job keys. */
    public String plain() {
        return Stream.of(parts)
                .filter(part -> !(part instanceof Remedy))
                .map(part -> part instanceof SettingReference setting ? setting.key() : part.toString())
                .collect(joining())
                .stripTrailing();
    }

    @Override
    public List<Remedy> remedies() {
        return Stream.of(parts)
                .filter(Remedy.class::isInstance)
                .map(Remedy.class::cast)
                .distinct()
                .toList();
    }

    @Override
    public String toString() {
        return in(Wording.java());
    }
}
