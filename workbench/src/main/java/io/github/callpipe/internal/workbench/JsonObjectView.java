package io.github.callpipe.internal.workbench;

import io.github.callpipe.internal.server.HttpProblem;
import io.github.callpipe.internal.value.BadValueException;
import io.github.callpipe.internal.value.JsonText;
import io.github.callpipe.internal.value.Numbers;
import io.github.callpipe.internal.value.Temporals;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Gives typed access to a JSON object, which is a request from the page or the stored state of a run. */
record JsonObjectView(Map<?, ?> members) {
    static JsonObjectView of(@Nullable Object body) {
        if (body instanceof Map<?, ?> object) {
            return new JsonObjectView(object);
        }
        throw new HttpProblem(400, "The body must be a JSON object.");
    }

    @Nullable
    String text(String name) {
        return members.get(name) instanceof String text ? text : null;
    }

    long number(String name) {
        return members.get(name) instanceof Number number ? number.longValue() : -1;
    }

    boolean isOn(String name) {
        return Objects.equals(members.get(name), true);
    }

    /** Returns an empty object if the member is not an object. */
    JsonObjectView object(String name) {
        return new JsonObjectView(members.get(name) instanceof Map<?, ?> object ? object : Map.of());
    }

    List<JsonObjectView> objects(String name) {
        return members.get(name) instanceof List<?> items
                ? items.stream().map(JsonObjectView::of).toList()
                : List.of();
    }

    JsonObjectView without(String name) {
        Map<?, ?> rest = new LinkedHashMap<>(members);
        rest.remove(name);
        return new JsonObjectView(rest);
    }

    /** Returns a member as a list of strings. A value that is not a list counts as a list of one item. */
    List<String> texts(String name) {
        Object given = members.get(name);
        List<?> items = given == null ? List.of() : given instanceof List<?> several ? several : List.of(given);
        return items.stream().map(String::valueOf).toList();
    }

    /**
     * Decodes an object of values from the page's editors.
     *
     * @throws BadValueException if a JSON value or a number cannot be parsed
     */
    Map<String, @Nullable Object> editorValues(String name) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        if (members.get(name) instanceof Map<?, ?> given) {
            given.forEach((key, value) -> values.put(String.valueOf(key), decodeEditorValue(value)));
        }
        return values;
    }

    /**
     * Decodes a value from an editor. Numbers, times and JSON arrive tagged with their type, so that they keep every
     * digit and a file's locale cannot change their meaning.
     */
    static @Nullable Object decodeEditorValue(@Nullable Object given) {
        if (given instanceof List<?> items) {
            List<@Nullable Object> values = new ArrayList<>();
            items.forEach(item -> values.add(decodeEditorValue(item)));
            return values;
        } else if (given instanceof Map<?, ?> object) {
            JsonObjectView marked = new JsonObjectView(object);
            String number = marked.text("number");
            String time = marked.text("time");
            String json = marked.text("json");
            if (json != null) {
                return JsonText.validate(json);
            } else if (number != null) {
                Number parsed = Numbers.parse(number);
                return parsed != null && Numbers.isFinite(parsed) ? parsed : number;
            }
            return time != null
                    ? Objects.requireNonNullElse(Temporals.parse(time), time)
                    : marked.editorValues("attributes");
        }
        return given;
    }
}
