package io.github.callpipe.e2e;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.value.JsonText;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The JSON that {@code --stats} or {@code status --json} has written. */
record Stats(Object json) {
    static Stats of(String text) {
        return new Stats(JsonText.parse(text));
    }

    /** @param path names of members and indexes of items, separated by dots */
    Object at(String path) {
        Object found = json;
        for (String step : path.split("\\.", -1)) {
            found = found instanceof List<?> items ? items.get(Integer.parseInt(step)) : ((Map<?, ?>) found).get(step);
        }
        return found;
    }

    /** Returns these members of an object as text, separated by spaces. */
    String members(String path, String... names) {
        return Stream.of(names)
                .map(name -> String.valueOf(at(path + "." + name)))
                .collect(joining(" "));
    }

    /** Works like {@link #members}, for each item of a list. */
    List<String> items(String path, String... names) {
        return IntStream.range(0, ((List<?>) at(path)).size())
                .mapToObj(i -> members(path + "." + i, names))
                .toList();
    }
}
