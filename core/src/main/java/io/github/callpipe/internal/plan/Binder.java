package io.github.callpipe.internal.plan;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.loop.Inputs;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses an argument for each parameter of one routine. */
final class Binder {
    private static final String WHOLE_ROW = "*";
    private static final Argument NULL = new Argument.Constant(null);

    private final Routine routine;
    private final CallSpec spec;
    private final Inputs inputs;
    private final List<String> fields;

    /**
     * These are the arguments that the user specified. The key is the parameter, followed by the attribute names that
     * lead to the target.
     */
    private final Map<List<Object>, Argument> given = new HashMap<>();

    /** The user asked for these targets to get their default or null. */
    private final Set<List<Object>> defaulted = new HashSet<>();

    /** These targets get no value, because no field matches them. */
    private final List<Place> unmatched = new ArrayList<>();

    private final Map<Parameter, Argument> chosen = new HashMap<>();
    private final Map<Parameter, String> fieldNames = new HashMap<>();
    private final List<Text> gaps = new ArrayList<>();
    private final List<Text> doubts = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private int supplied;
    private boolean fills;

    /** A parameter, or an attribute at any depth inside a parameter. */
    private record Place(List<Object> path, String name, String label, Type type, boolean inElement) {
        static Place of(Parameter parameter) {
            return new Place(List.of(parameter), parameter.name(), parameter.label(), parameter.type(), false);
        }

        Place attribute(Field attribute) {
            return new Place(
                    Stream.concat(path.stream(), Stream.of(attribute.name())).toList(),
                    attribute.name(),
                    label + "." + attribute.name(),
                    attribute.type(),
                    inElement || type.kind() == Kind.ARRAY);
        }
    }

    private Binder(Routine routine, CallSpec spec, Inputs inputs) {
        this.routine = routine;
        this.spec = spec;
        this.inputs = inputs;
        this.fields = inputs.names();
    }

    static Match match(Routine routine, CallSpec spec, Inputs inputs) {
        return new Binder(routine, spec, inputs).match();
    }

    private Match match() {
        spec.arg().forEach((key, value) -> give(Setting.ARG, key, new Argument.Constant(value)));
        spec.map().forEach((key, field) -> give(Setting.MAP, key, mapped(key, field)));
        spec.defaults().forEach(this::leaveToDefault);
        spec.as().forEach((key, name) -> {
            List<Parameter> named = named(key, routine.outValues());
            if (named.size() == 1) {
                fieldNames.put(named.get(0), name);
            } else {
                gaps.add(Text.of(Setting.AS, " names " + key + ", which is not one OUT parameter."));
            }
        });
        for (Parameter parameter : routine.inputs()) {
            Argument argument = argument(Place.of(parameter), spec.matches(), parameter.fallback() == null);
            if (argument != null) {
                chosen.put(parameter, argument);
            }
        }
        List<Binding> bindings = new ArrayList<>();
        for (Parameter parameter : routine.inputs()) {
            if (chosen.containsKey(parameter)) {
                bindings.add(new Binding(parameter, chosen.get(parameter)));
            } else if (defaulted.contains(Place.of(parameter).path())) {
                if (parameter.fallback() == null) {
                    bindings.add(new Binding(parameter, NULL));
                }
            } else if (parameter.fallback() != null) {
                unmatched.add(Place.of(parameter));
                notes.add(noField(parameter, "takes its default, " + parameter.fallback()));
            } else if (parameter.type().kind() == Kind.CURSOR) {
                // A cursor's argument only names the cursor, and the server generates a name itself.
                bindings.add(new Binding(parameter, NULL));
            } else if (parameter.direction() == Direction.INOUT) {
                bindings.add(new Binding(parameter, NULL));
                unmatched.add(Place.of(parameter));
                notes.add(noField(parameter, "is sent as null"));
            } else {
                boolean takesLines = !inputs.grouped()
                        && parameter.type().kind() == Kind.ARRAY
                        && !parameter.type().attributes().isEmpty();
                gaps.add(Text.of(
                        noField(parameter, "has no default") + suggestion(parameter.name()),
                        takesLines ? List.of(Setting.PER.set("build the array from neighbouring rows")) : List.of()));
            }
        }
        if (spec.matches()) {
            unmatched.forEach(this::refuseIfMisspelt);
        }
        return new Match(routine, bindings, fieldNames, supplied, fills, gaps, doubts, notes);
    }

    /**
     * @param matches whether the target may take the input field with the same name
     * @param mayFill whether a composite may be filled from fields although the user has named none of its
     *     attributes
     * @return null if nothing supplies the target
     */
    private @Nullable Argument argument(Place place, boolean matches, boolean mayFill) {
        if (defaulted.contains(place.path())) {
            return null;
        }
        Argument own = given.get(place.path());
        boolean hasParts = given.keySet().stream()
                .anyMatch(path -> path.size() > place.path().size()
                        && path.subList(0, place.path().size()).equals(place.path()));
        if (own instanceof Argument.WholeRow && !place.type().attributes().isEmpty()) {
            return filled(place, true, true);
        } else if (own != null && hasParts) {
            doubts.add(Text.of("Parameter " + place.label() + " is given both whole and by its attributes."));
        } else if (hasParts) {
            return filled(place, matches, true);
        }
        int field = own == null && matches ? field(place.name(), "Parameter " + place.label()) : -1;
        if (own == null && field < 0) {
            Argument filled = matches && mayFill ? filled(place, true, false) : null;
            fills |= filled != null && place.path().size() == 1;
            return filled;
        }
        if (field >= 0) {
            refuseIfRepeated(place, field);
        }
        supplied++;
        return single(own == null ? new Argument.OfField(field) : own, place);
    }

    private void refuseIfRepeated(Place place, int field) {
        String other = inputs.namesake(field);
        if (other != null
                && routine.inputs().stream()
                        .noneMatch(parameter -> parameter.name().equals(other) && !other.equals(place.name()))) {
            doubts.add(Text.of(
                    "Parameter " + place.label() + " matches two columns of the input, whose fields are "
                            + fields.get(field) + " and " + other + ".",
                    Setting.MAP.set("choose one, such as the second", place.label() + "=" + other)));
        }
    }

    private Argument single(Argument argument, Place place) {
        Type type = place.type();
        boolean takesLines = inputs.grouped() && type.kind() == Kind.ARRAY && !place.inElement();
        if (argument instanceof Argument.WholeRow
                && !Set.of(Kind.JSON, Kind.TEXT, Kind.OTHER, Kind.ANY)
                        .contains((takesLines ? type.element() : type).kind())) {
            gaps.add(Text.of("Parameter " + place.label() + " is of type " + type.name()
                    + ", and the whole row goes only to JSON, text or a composite."));
        }
        boolean perLine = argument instanceof Argument.OfField one
                ? inputs.isPerLine(one.field())
                : argument instanceof Argument.WholeRow;
        return takesLines && perLine ? new Argument.EachRow(argument) : argument;
    }

    /** @param wanted whether the user explicitly asked for the composite to be filled */
    private @Nullable Argument filled(Place place, boolean matches, boolean wanted) {
        boolean isArray = place.type().kind() == Kind.ARRAY;
        if (isArray && (!inputs.grouped() || place.inElement())) {
            if (wanted) {
                gaps.add(Text.of(
                        "Parameter " + place.label()
                                + " is an array, which can take an element only for each row of a group.",
                        place.inElement() ? List.of() : List.of(Setting.PER.set("form groups"))));
            }
            return wanted ? NULL : null;
        }
        List<Argument> parts = new ArrayList<>();
        List<Place> missing = new ArrayList<>();
        for (Field attribute : place.type().attributes()) {
            Argument part = argument(place.attribute(attribute), matches, true);
            parts.add(requireNonNullElse(part, NULL));
            if (part == null) {
                missing.add(place.attribute(attribute));
            }
        }
        if (missing.size() == parts.size()) {
            if (wanted) {
                gaps.add(Text.of(
                        "No field matches an attribute of " + place.label() + ", which has " + names(missing) + "."));
            }
            return wanted ? NULL : null;
        }
        missing.removeIf(attribute -> defaulted.contains(attribute.path()));
        if (!missing.isEmpty()) {
            unmatched.addAll(missing);
            notes.add(
                    "In parameter " + place.label() + ", no field matches " + names(missing) + ", which will be null.");
        }
        return isArray ? new Argument.EachRow(new Argument.Attributes(parts)) : new Argument.Attributes(parts);
    }

    private static String names(List<Place> places) {
        return places.stream().map(Place::name).collect(joining(", "));
    }

    /** The key is either a position or a name. */
    private static List<Parameter> named(String key, List<Parameter> among) {
        return key.matches("\\d{1,9}")
                ? among.stream()
                        .filter(p -> p.position() == Integer.parseInt(key))
                        .toList()
                : NameMatch.best(key, among.stream().map(Parameter::name).toList()).stream()
                        .map(among::get)
                        .toList();
    }

    private void give(Setting setting, String key, Argument argument) {
        Place place = find(setting, key);
        if (place != null && given.put(place.path(), argument) != null) {
            doubts.add(Text.of("Parameter " + place.label() + " is given twice."));
        }
    }

    private void leaveToDefault(String key) {
        Place place = find(Setting.DEFAULT, key);
        if (place != null && given.containsKey(place.path())) {
            doubts.add(Text.of("Parameter " + place.label() + " is given both a value and ", Setting.DEFAULT, "."));
        } else if (place != null) {
            defaulted.add(place.path());
        }
    }

    /**
     * Returns the parameter or attribute that the user named. If there is not exactly one, it records a problem and
     * returns null.
     */
    private @Nullable Place find(Setting setting, String key) {
        List<Parameter> parameters = routine.inputs();
        List<String> path = named(key, parameters).isEmpty() ? List.of(key.split("\\.", -1)) : List.of(key);
        List<Parameter> named = named(path.get(0), parameters);
        if (named.isEmpty()) {
            gaps.add(Text.of(
                    setting,
                    " names " + key + ", which is no IN or INOUT parameter."
                            + (parameters.stream().anyMatch(Parameter::variadic)
                                    ? " A VARIADIC parameter takes all its values as one array, such as [\"a\",\"b\"]."
                                    : "")));
            return null;
        } else if (named.size() > 1) {
            doubts.add(Text.of(setting, " " + key + " fits several parameters. Write the exact name, or a position."));
            return null;
        }
        Place place = Place.of(named.get(0));
        for (String name : path.subList(1, path.size())) {
            List<Field> attributes = place.type().attributes();
            List<Integer> found = NameMatch.best(name, Field.names(attributes));
            if (found.size() != 1) {
                gaps.add(Text.of(
                        setting,
                        " names " + key + ", but " + place.label()
                                + (attributes.isEmpty()
                                        ? " is not a composite."
                                        : " has the attributes " + String.join(", ", Field.names(attributes)) + ".")));
                return null;
            }
            place = place.attribute(attributes.get(found.get(0)));
        }
        return place;
    }

    private Argument mapped(String key, String name) {
        int field = field(name, Text.of(Setting.MAP, " " + key + "=" + name));
        if (field >= 0) {
            return new Argument.OfField(field);
        } else if (name.equals(WHOLE_ROW)) {
            return new Argument.WholeRow();
        }
        doubts.add(Text.of(Setting.MAP, " " + key + "=" + name + " names no field of the input."));
        return NULL;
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

    private static String noField(Parameter parameter, String consequence) {
        return "Parameter " + parameter.label() + " matches no field and " + consequence + ".";
    }

    private void refuseIfMisspelt(Place place) {
        String suggestion = suggestion(place.name());
        if (!suggestion.isEmpty()) {
            doubts.add(Text.of(
                    "Parameter " + place.label() + " matches no field." + suggestion,
                    Setting.DEFAULT.set("let it take its default or null", place.label())));
        }
    }

    /** Returns an empty string unless an unused field has a similar name. */
    private String suggestion(String name) {
        String similar = IntStream.range(0, fields.size())
                .filter(i -> chosen.values().stream()
                        .noneMatch(argument -> argument.fields(fields.size()).contains(i)))
                .mapToObj(fields::get)
                .filter(field -> NameMatch.similar(name, field))
                .collect(joining(" or "));
        return similar.isEmpty() ? "" : " Did you mean the unused field " + similar + "?";
    }
}
