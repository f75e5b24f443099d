package io.github.callpipe.internal.plan;

import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gives each parameter of one routine its argument. */
final class Binder {
    private final Routine routine;
    private final List<String> fields;
    private final Map<Parameter, Binding> chosen = new HashMap<>();
    private final Map<Parameter, String> fieldNames = new HashMap<>();
    private final List<Text> gaps = new ArrayList<>();
    private final List<Text> doubts = new ArrayList<>();

    private Binder(Routine routine, List<String> fields) {
        this.routine = routine;
        this.fields = fields;
    }

    static Match match(Routine routine, CallSpec spec, List<String> fields) {
        return new Binder(routine, fields).match(spec);
    }

    private Match match(CallSpec spec) {
        spec.arg().forEach((key, value) -> give(Setting.ARG, key, -1, value));
        spec.map().forEach((key, field) -> give(Setting.MAP, key, mapped(key, field), null));
        spec.as().forEach((key, name) -> {
            List<Parameter> named = named(key, routine.outValues());
            if (named.size() == 1) {
                fieldNames.put(named.get(0), name);
            } else {
                gaps.add(Text.of(Setting.AS, " names " + key + ", which is not one OUT parameter."));
            }
        });
        for (Parameter parameter : routine.inputs()) {
            if (!chosen.containsKey(parameter) && spec.matches()) {
                int field = field(parameter.name(), "Parameter " + parameter.label());
                if (field >= 0) {
                    chosen.put(parameter, new Binding(parameter, field, null));
                }
            }
        }
        List<Binding> bindings = new ArrayList<>();
        List<String> notes = new ArrayList<>();
        for (Parameter parameter : routine.inputs()) {
            if (chosen.containsKey(parameter)) {
                bindings.add(chosen.get(parameter));
            } else if (parameter.fallback() != null) {
                notes.add(unmatched(parameter, "takes its default, " + parameter.fallback()));
            } else if (parameter.type().kind() == Kind.CURSOR) {
                // Its argument only names the cursor, and the server finds a name itself.
                bindings.add(new Binding(parameter, -1, null));
            } else if (parameter.direction() == Direction.INOUT) {
                bindings.add(new Binding(parameter, -1, null));
                notes.add(unmatched(parameter, "is sent as null"));
            } else {
                gaps.add(Text.of(unmatched(parameter, "has no default")));
            }
        }
        return new Match(routine, bindings, fieldNames, chosen.size(), gaps, doubts, notes);
    }

    /** By position or by name. */
    private static List<Parameter> named(String key, List<Parameter> among) {
        return key.matches("\\d{1,9}")
                ? among.stream()
                        .filter(p -> p.position() == Integer.parseInt(key))
                        .toList()
                : NameMatch.best(key, among.stream().map(Parameter::name).toList()).stream()
                        .map(among::get)
                        .toList();
    }

    private void give(Setting setting, String key, int field, @Nullable Object constant) {
        List<Parameter> inputs = routine.inputs();
        List<Parameter> named = named(key, inputs);
        if (named.isEmpty()) {
            gaps.add(Text.of(
                    setting,
                    " names " + key + ", which is no IN or INOUT parameter."
                            + (inputs.stream().anyMatch(Parameter::variadic)
                                    ? " A VARIADIC parameter takes all its values as one array, such as [\"a\",\"b\"]."
                                    : "")));
        } else if (named.size() > 1) {
            doubts.add(Text.of(setting, " " + key + " fits several parameters. Write the exact name, or a position."));
        } else if (chosen.put(named.get(0), new Binding(named.get(0), field, constant)) != null) {
            doubts.add(Text.of("Parameter " + named.get(0).label() + " is given twice."));
        }
    }

    private int mapped(String key, String name) {
        int field = field(name, Text.of(Setting.MAP, " " + key + "=" + name));
        if (field < 0) {
            doubts.add(Text.of(Setting.MAP, " " + key + "=" + name + " names no field of the input."));
        }
        return field;
    }

    private int field(String name, Object who) {
        List<Integer> found = NameMatch.best(name, fields);
        if (found.size() > 1) {
            doubts.add(Text.of(
                    who,
                    " fits the fields "
                            + found.stream().map(fields::get).map(Words::quoted).collect(joining(" and "))
                            + " equally well."));
        }
        return found.isEmpty() ? -1 : found.get(0);
    }

    private String unmatched(Parameter parameter, String consequence) {
        String similar = IntStream.range(0, fields.size())
                .filter(i -> chosen.values().stream().noneMatch(binding -> binding.field() == i))
                .mapToObj(fields::get)
                .filter(field -> NameMatch.similar(parameter.name(), field))
                .collect(joining(" or "));
        return "Parameter " + parameter.label() + " matches no field and " + consequence + "."
                + (similar.isEmpty() ? "" : " Did you mean the unused field " + similar + "?");
    }
}
