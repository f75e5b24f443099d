package io.github.callpipe.internal.job;

import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import java.util.List;

/** A parameter declared by hand. */
public record ParamSpec(String name, Direction direction, String type) {
    /** Parses each {@code NAME:DIRECTION:TYPE}, and ignores empty strings. */
    public static List<ParamSpec> parse(List<String> texts) {
        return texts.stream()
                .filter(text -> !text.isEmpty())
                .map(ParamSpec::parse)
                .toList();
    }

    private static ParamSpec parse(String text) {
        String[] parts = text.split(":", 3);
        if (parts.length == 3 && !parts[2].isBlank()) {
            for (Direction direction : Direction.values()) {
                if (direction.name().equalsIgnoreCase(parts[1].strip())) {
                    return new ParamSpec(parts[0].strip(), direction, parts[2].strip());
                }
            }
        }
        throw JobErrors.refused(
                Setting.PARAM,
                " " + Words.quoted(text)
                        + " is not NAME:DIRECTION:TYPE, with DIRECTION in, out or inout. For example: qty:in:integer");
    }

    String text() {
        return name + ":" + Words.lower(direction.name()) + ":" + type;
    }
}
