package io.github.callpipe.internal.plan.match;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.input.NameMatch;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.message.MessageText;
import io.github.callpipe.internal.message.Setting;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.internal.plan.loop.StepInputs;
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
final class ParameterBinder {
    private static final String WHOLE_ROW = "*";
    private static final ArgumentExpression NULL = new ArgumentExpression.ConstantArgument(null);

    private final Routine routine;
    private final CallSpec spec;
    private final StepInputs stepInputs;
    private final List<String> fields;

    /**
     * These are the arguments that the user specified. The key is the parameter, followed by the attribute names that
     * lead to the target.
     */
    private final Map<List<Object>, ArgumentExpression> explicitArguments = new HashMap<>();

    /** The user asked for these targets to get their default or null. */
    private final Set<List<Object>> defaulted = new HashSet<>();

    /** These targets get no value, because no field matches them. */
    private final List<BindTarget> unmatched = new ArrayList<>();

    private final Map<Parameter, ArgumentExpression> chosenArguments = new HashMap<>();
    private final Map<Parameter, String> outFieldNames = new HashMap<>();
    private final List<MessageText> mismatches = new ArrayList<>();
    private final List<MessageText> callErrors = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private int suppliedCount;
    private boolean fillsCompositeImplicitly;

    /** A parameter, or an attribute at any depth inside a parameter. */
    private record BindTarget(List<Object> path, String name, String label, Type type, boolean inElement) {
        static BindTarget of(Parameter parameter) {
            return new BindTarget(List.of(parameter), parameter.name(), parameter.label(), parameter.type(), false);
        }

        BindTarget attribute(Field attribute) {
            return new BindTarget(
                    Stream.concat(path.stream(), Stream.of(attribute.name())).toList(),
                    attribute.name(),
                    label + "." + attribute.name(),
                    attribute.type(),
                    inElement || type.kind() == Kind.ARRAY);
        }
    }

    private ParameterBinder(Routine routine, CallSpec spec, StepInputs stepInputs) {
        this.routine = routine;
        this.spec = spec;
        this.stepInputs = stepInputs;
        this.fields = stepInputs.names();
    }

    static RoutineMatch match(Routine routine, CallSpec spec, StepInputs stepInputs) {
        return new ParameterBinder(routine, spec, stepInputs).match();
    }

    private RoutineMatch match() {
        spec.constantsByParameter()
                .forEach((key, value) ->
                        addExplicitArgument(Setting.ARG, key, new ArgumentExpression.ConstantArgument(value)));
        spec.fieldsByParameter()
                .forEach((key, field) -> addExplicitArgument(Setting.MAP, key, mappedArgument(key, field)));
        spec.defaultedParameters().forEach(this::leaveToDefault);
        spec.outputNamesByParameter().forEach((key, name) -> {
            List<Parameter> named = findParameters(key, routine.outValues());
            if (named.size() == 1) {
                outFieldNames.put(named.get(0), name);
            } else {
                mismatches.add(MessageText.of(Setting.AS, " names " + key + ", which is not one OUT parameter."));
            }
        });
        for (Parameter parameter : routine.inputs()) {
            ArgumentExpression argumentExpression =
                    chooseArgument(BindTarget.of(parameter), spec.matchesByName(), parameter.fallback() == null);
            if (argumentExpression != null) {
                chosenArguments.put(parameter, argumentExpression);
            }
        }
        List<ParameterBinding> bindings = new ArrayList<>();
        for (Parameter parameter : routine.inputs()) {
            if (chosenArguments.containsKey(parameter)) {
                bindings.add(new ParameterBinding(parameter, chosenArguments.get(parameter)));
            } else if (defaulted.contains(BindTarget.of(parameter).path())) {
                if (parameter.fallback() == null) {
                    bindings.add(new ParameterBinding(parameter, NULL));
                }
            } else if (parameter.fallback() != null) {
                unmatched.add(BindTarget.of(parameter));
                notes.add(noFieldMessage(parameter, "takes its default, " + parameter.fallback()));
            } else if (parameter.type().kind() == Kind.CURSOR) {
                // A cursor's argument only names the cursor, and the server generates a name itself.
                bindings.add(new ParameterBinding(parameter, NULL));
            } else if (parameter.direction() == Direction.INOUT) {
                bindings.add(new ParameterBinding(parameter, NULL));
                unmatched.add(BindTarget.of(parameter));
                notes.add(noFieldMessage(parameter, "is sent as null"));
            } else {
                boolean takesLines = !stepInputs.grouped()
                        && parameter.type().kind() == Kind.ARRAY
                        && !parameter.type().attributes().isEmpty();
                mismatches.add(MessageText.of(
                        noFieldMessage(parameter, "has no default") + suggestSimilarField(parameter.name()),
                        takesLines ? List.of(Setting.PER.set("build the array from neighbouring rows")) : List.of()));
            }
        }
        if (spec.matchesByName()) {
            unmatched.forEach(this::refuseIfMisspelt);
        }
        return new RoutineMatch(
                routine,
                bindings,
                outFieldNames,
                suppliedCount,
                fillsCompositeImplicitly,
                mismatches,
                callErrors,
                notes);
    }

    /**
     * @param matches whether the target may take the input field with the same name
     * @param mayFill whether a composite may be filled from fields although the user has named none of its
     *     attributes
     * @return null if nothing supplies the target
     */
    private @Nullable ArgumentExpression chooseArgument(BindTarget place, boolean matches, boolean mayFill) {
        if (defaulted.contains(place.path())) {
            return null;
        }
        ArgumentExpression own = explicitArguments.get(place.path());
        boolean hasParts = explicitArguments.keySet().stream()
                .anyMatch(path -> path.size() > place.path().size()
                        && path.subList(0, place.path().size()).equals(place.path()));
        if (own instanceof ArgumentExpression.WholeRowArgument
                && !place.type().attributes().isEmpty()) {
            return fillComposite(place, true, true);
        } else if (own != null && hasParts) {
            callErrors.add(
                    MessageText.of("Parameter " + place.label() + " is given both whole and by its attributes."));
        } else if (hasParts) {
            return fillComposite(place, matches, true);
        }
        int field = own == null && matches ? findFieldIndex(place.name(), "Parameter " + place.label()) : -1;
        if (own == null && field < 0) {
            ArgumentExpression filled = matches && mayFill ? fillComposite(place, true, false) : null;
            fillsCompositeImplicitly |= filled != null && place.path().size() == 1;
            return filled;
        }
        if (field >= 0) {
            refuseIfColumnNameRepeats(place, field);
        }
        suppliedCount++;
        return adaptToTarget(own == null ? new ArgumentExpression.FieldArgument(field) : own, place);
    }

    private void refuseIfColumnNameRepeats(BindTarget place, int field) {
        String other = stepInputs.findFieldWithSameInputName(field);
        if (other != null
                && routine.inputs().stream()
                        .noneMatch(parameter -> parameter.name().equals(other) && !other.equals(place.name()))) {
            callErrors.add(MessageText.of(
                    "Parameter " + place.label() + " matches two columns of the input, whose fields are "
                            + fields.get(field) + " and " + other + ".",
                    Setting.MAP.set("choose one, such as the second", place.label() + "=" + other)));
        }
    }

    private ArgumentExpression adaptToTarget(ArgumentExpression argumentExpression, BindTarget place) {
        Type type = place.type();
        boolean takesLines = stepInputs.grouped() && type.kind() == Kind.ARRAY && !place.inElement();
        if (argumentExpression instanceof ArgumentExpression.WholeRowArgument
                && !Set.of(Kind.JSON, Kind.TEXT, Kind.OTHER, Kind.ANY)
                        .contains((takesLines ? type.element() : type).kind())) {
            mismatches.add(MessageText.of("Parameter " + place.label() + " is of type " + type.name()
                    + ", and the whole row goes only to JSON, text or a composite."));
        }
        boolean perLine = argumentExpression instanceof ArgumentExpression.FieldArgument one
                ? stepInputs.variesWithinGroup(one.field())
                : argumentExpression instanceof ArgumentExpression.WholeRowArgument;
        return takesLines && perLine
                ? new ArgumentExpression.ArrayOfRowsArgument(argumentExpression)
                : argumentExpression;
    }

    /** @param wanted whether the user explicitly asked for the composite to be filled */
    private @Nullable ArgumentExpression fillComposite(BindTarget place, boolean matches, boolean wanted) {
        boolean isArray = place.type().kind() == Kind.ARRAY;
        if (isArray && (!stepInputs.grouped() || place.inElement())) {
            if (wanted) {
                mismatches.add(MessageText.of(
                        "Parameter " + place.label()
                                + " is an array, which can take an element only for each row of a group.",
                        place.inElement() ? List.of() : List.of(Setting.PER.set("form groups"))));
            }
            return wanted ? NULL : null;
        }
        List<ArgumentExpression> parts = new ArrayList<>();
        List<BindTarget> missing = new ArrayList<>();
        for (Field attribute : place.type().attributes()) {
            ArgumentExpression part = chooseArgument(place.attribute(attribute), matches, true);
            parts.add(requireNonNullElse(part, NULL));
            if (part == null) {
                missing.add(place.attribute(attribute));
            }
        }
        if (missing.size() == parts.size()) {
            if (wanted) {
                mismatches.add(MessageText.of(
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
        return isArray
                ? new ArgumentExpression.ArrayOfRowsArgument(new ArgumentExpression.CompositeArgument(parts))
                : new ArgumentExpression.CompositeArgument(parts);
    }

    private static String names(List<BindTarget> places) {
        return places.stream().map(BindTarget::name).collect(joining(", "));
    }

    /** The key is either a position or a name. */
    private static List<Parameter> findParameters(String key, List<Parameter> among) {
        return key.matches("\\d{1,9}")
                ? among.stream()
                        .filter(p -> p.position() == Integer.parseInt(key))
                        .toList()
                : NameMatch.bestMatches(key, among.stream().map(Parameter::name).toList()).stream()
                        .map(among::get)
                        .toList();
    }

    private void addExplicitArgument(Setting setting, String key, ArgumentExpression argumentExpression) {
        BindTarget place = findTarget(setting, key);
        if (place != null && explicitArguments.put(place.path(), argumentExpression) != null) {
            callErrors.add(MessageText.of("Parameter " + place.label() + " is given twice."));
        }
    }

    private void leaveToDefault(String key) {
        BindTarget place = findTarget(Setting.DEFAULT, key);
        if (place != null && explicitArguments.containsKey(place.path())) {
            callErrors.add(
                    MessageText.of("Parameter " + place.label() + " is given both a value and ", Setting.DEFAULT, "."));
        } else if (place != null) {
            defaulted.add(place.path());
        }
    }

    /**
     * Returns the parameter or attribute that the user named. If there is not exactly one, it records a problem and
     * returns null.
     */
    private @Nullable BindTarget findTarget(Setting setting, String key) {
        List<Parameter> parameters = routine.inputs();
        List<String> path = findParameters(key, parameters).isEmpty() ? List.of(key.split("\\.", -1)) : List.of(key);
        List<Parameter> named = findParameters(path.get(0), parameters);
        if (named.isEmpty()) {
            mismatches.add(MessageText.of(
                    setting,
                    " names " + key + ", which is no IN or INOUT parameter."
                            + (parameters.stream().anyMatch(Parameter::variadic)
                                    ? " A VARIADIC parameter takes all its values as one array, such as [\"a\",\"b\"]."
                                    : "")));
            return null;
        } else if (named.size() > 1) {
            callErrors.add(MessageText.of(
                    setting, " " + key + " fits several parameters. Write the exact name, or a position."));
            return null;
        }
        BindTarget place = BindTarget.of(named.get(0));
        for (String name : path.subList(1, path.size())) {
            List<Field> attributes = place.type().attributes();
            List<Integer> found = NameMatch.bestMatches(name, Field.names(attributes));
            if (found.size() != 1) {
                mismatches.add(MessageText.of(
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

    private ArgumentExpression mappedArgument(String key, String name) {
        int field = findFieldIndex(name, MessageText.of(Setting.MAP, " " + key + "=" + name));
        if (field >= 0) {
            return new ArgumentExpression.FieldArgument(field);
        } else if (name.equals(WHOLE_ROW)) {
            return new ArgumentExpression.WholeRowArgument();
        }
        callErrors.add(MessageText.of(Setting.MAP, " " + key + "=" + name + " names no field of the input."));
        return NULL;
    }

    private int findFieldIndex(String name, Object who) {
        List<Integer> found = NameMatch.bestMatches(name, fields);
        if (found.size() > 1) {
            callErrors.add(MessageText.of(
                    who,
                    " fits the fields "
                            + found.stream().map(fields::get).map(Words::quoted).collect(joining(" and "))
                            + " equally well."));
        }
        return found.isEmpty() ? -1 : found.get(0);
    }

    private static String noFieldMessage(Parameter parameter, String consequence) {
        return "Parameter " + parameter.label() + " matches no field and " + consequence + ".";
    }

    private void refuseIfMisspelt(BindTarget place) {
        String suggestion = suggestSimilarField(place.name());
        if (!suggestion.isEmpty()) {
            callErrors.add(MessageText.of(
                    "Parameter " + place.label() + " matches no field." + suggestion,
                    Setting.DEFAULT.set("let it take its default or null", place.label())));
        }
    }

    /** Returns an empty string unless an unused field has a similar name. */
    private String suggestSimilarField(String name) {
        String similar = IntStream.range(0, fields.size())
                .filter(i -> chosenArguments.values().stream()
                        .noneMatch(argumentExpression -> argumentExpression
                                .usedFieldIndexes(fields.size())
                                .contains(i)))
                .mapToObj(fields::get)
                .filter(field -> NameMatch.areSimilar(name, field))
                .collect(joining(" or "));
        return similar.isEmpty() ? "" : " Did you mean the unused field " + similar + "?";
    }
}
