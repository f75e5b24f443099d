package io.github.callpipe.internal.codegen;

import static java.util.Objects.requireNonNull;

import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.JavaFile;
import com.palantir.javapoet.MethodSpec;
import com.palantir.javapoet.ParameterizedTypeName;
import com.palantir.javapoet.TypeName;
import com.palantir.javapoet.TypeSpec;
import io.github.callpipe.Call;
import io.github.callpipe.Callpipe;
import io.github.callpipe.catalog.Description;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.lang.model.element.Modifier;
import org.jspecify.annotations.Nullable;

/**
 * Generates the Java source files for a set of routines: their records, and one client class with two methods for each
 * routine.
 */
public final class ClientGenerator {
    /**
     * These are the names of the output fields in which the generated client requests a return value and a result set.
     */
    private static final String RESULT_FIELD = "$result";

    private static final String ROWS_FIELD = "$rows";
    private static final TypeName SETTINGS_TYPE = ParameterizedTypeName.get(UnaryOperator.class, Call.class);

    /**
     * A routine for which client methods are generated.
     *
     * @param overloaded whether the database has another routine with the same name and kind
     */
    public record RoutineToGenerate(Description description, boolean overloaded) {
        Routine routine() {
            return description.routine();
        }
    }

    /**
     * The type that a generated method returns for one input, and the expression that converts an output row to that
     * type.
     */
    private record MethodResult(TypeName type, CodeBlock readExpression) {}

    private final NamingStyle namingStyle;
    private final RecordGenerator recordGenerator;
    private final TypeSpec.Builder client;
    private final Set<String> usedMethodNames = new HashSet<>(List.of("call"));

    private ClientGenerator(NamingStyle namingStyle) {
        this.namingStyle = namingStyle;
        this.recordGenerator = new RecordGenerator(namingStyle);
        this.client = TypeSpec.classBuilder(recordGenerator.reserveClassName(namingStyle.prefix() + "Client"))
                .addModifiers(Modifier.PUBLIC, Modifier.FINAL)
                .addJavadoc(
                        "Calls the database's routines. The calls for a list share round trips and one transaction.\n")
                .addField(Callpipe.class, "callpipe", Modifier.PRIVATE, Modifier.FINAL)
                .addField(SETTINGS_TYPE, "settings", Modifier.PRIVATE, Modifier.FINAL)
                .addMethod(MethodSpec.constructorBuilder()
                        .addModifiers(Modifier.PUBLIC)
                        .addParameter(Callpipe.class, "callpipe")
                        .addStatement("this(callpipe, call -> call)")
                        .build())
                .addMethod(MethodSpec.constructorBuilder()
                        .addModifiers(Modifier.PUBLIC)
                        .addJavadoc(
                                "With settings for every call, such as a timeout. They must not change what a call gives.\n")
                        .addParameter(Callpipe.class, "callpipe")
                        .addParameter(SETTINGS_TYPE, "settings")
                        .addStatement("this.callpipe = callpipe")
                        .addStatement("this.settings = settings")
                        .build());
    }

    /** Returns the text of each generated file, keyed by file name. */
    public static SortedMap<String, String> generateSources(List<RoutineToGenerate> targets, NamingStyle namingStyle) {
        ClientGenerator clientGenerator = new ClientGenerator(namingStyle);
        // The routines are sorted so that clashing names get the same numeric suffixes every time.
        targets.stream()
                .sorted(Comparator.comparing(
                        routineToGenerate -> routineToGenerate.routine().signature()
                                + routineToGenerate.routine().kind()))
                .forEach(clientGenerator::addRoutine);
        SortedMap<String, String> files = new TreeMap<>();
        Stream.concat(clientGenerator.recordGenerator.specs().stream(), Stream.of(clientGenerator.client.build()))
                .forEach(type -> files.put(
                        type.name() + ".java",
                        JavaFile.builder(namingStyle.packageName(), type)
                                .indent("    ")
                                .skipJavaLangImports(true)
                                .build()
                                .toString()));
        return files;
    }

    private void addRoutine(RoutineToGenerate routineToGenerate) {
        Routine routine = routineToGenerate.routine();
        List<String> words = new ArrayList<>(routine.path());
        if (routineToGenerate.overloaded() && !routine.inputs().isEmpty()) {
            words.add("by");
            routine.inputs()
                    .forEach(input -> words.add(
                            input.type().name().replace("[]", " array").replaceAll("\\(.*?\\)", "")));
        }
        List<Parameter> inputs = routine.inputs().stream()
                .filter(input -> input.type().kind() != Kind.CURSOR)
                .toList();
        RecordGenerator.GeneratedRecord input = recordGenerator.addRecord(
                namingStyle.typeName(words, "Input"),
                "The arguments of " + routine.signature(),
                inputs.stream()
                        .map(parameter -> new Field(inputFieldName(parameter), parameter.type()))
                        .toList(),
                inputs.stream()
                        .map(parameter -> parameter.name().isEmpty() ? "arg" + parameter.position() : parameter.name())
                        .toList());
        CodeBlock.Builder call = CodeBlock.builder()
                .add(
                        "callpipe.call($S).$L()",
                        routine.exactName(routineToGenerate.overloaded()),
                        routine.kind().word());
        inputs.stream()
                .filter(parameter -> parameter.name().isEmpty())
                .forEach(parameter ->
                        call.add(".map($S, $S)", Integer.toString(parameter.position()), inputFieldName(parameter)));
        MethodResult methodResult =
                defineResult(routineToGenerate.description(), words, new HashSet<>(Field.names(input.fields())), call);
        if (routineToGenerate.description().lastingWork() == null) {
            call.add(".commitAtEnd()");
        }
        String method = NamingStyle.reserveUniqueName(namingStyle.memberName(words), usedMethodNames);
        String about = NamingStyle.escapeJavadoc(routine.signature()) + ".\n"
                + (routine.comment() == null ? "" : "\n<p>" + NamingStyle.escapeJavadoc(routine.comment()) + "\n");
        MethodSpec.Builder one = MethodSpec.methodBuilder(method)
                .addModifiers(Modifier.PUBLIC)
                .addJavadoc("Calls $L", about)
                .addParameter(input.name(), "input");
        MethodSpec.Builder many = MethodSpec.methodBuilder(method)
                .addModifiers(Modifier.PUBLIC)
                .addJavadoc("For each input in turn, calls $L", about)
                .addParameter(RecordGenerator.listType(input.name()), "inputs")
                .addStatement("$T call = settings.apply($L)", Call.class, call.build())
                .addStatement(
                        "$T rows = inputs.stream().map($T::write).toList()",
                        RecordGenerator.listType(ConverterClassTemplate.MAP),
                        recordGenerator.converterClassName());
        if (methodResult == null) {
            one.addStatement("$L($T.of(input))", method, List.class);
            many.addStatement("call.run(rows)");
        } else {
            one.returns(methodResult.type()).addStatement("return $L($T.of(input)).get(0)", method, List.class);
            many.returns(RecordGenerator.listType(methodResult.type()))
                    .addStatement(
                            "return call.list(rows).stream()\n.map(row -> $L)\n.toList()",
                            methodResult.readExpression());
        }
        client.addMethod(one.build()).addMethod(many.build());
    }

    private static String inputFieldName(Parameter input) {
        return input.name().isEmpty() ? "$" + input.position() : input.name();
    }

    /**
     * Defines the result type of a routine's methods, and adds the settings that make the call return exactly one
     * output row.
     *
     * @param taken the names of the fields that precede the results in the output row
     * @return null if the routine returns nothing
     */
    private @Nullable MethodResult defineResult(
            Description description, List<String> words, Set<String> taken, CodeBlock.Builder call) {
        Routine routine = description.routine();
        Type returns = routine.returns();
        String name = namingStyle.typeName(words, "Return");
        String about = "What " + routine.signature() + " gives";
        boolean typedRows = routine.returnsSet() && description.complete();
        boolean named = returns != null
                && !RecordGenerator.qualifiedNameParts(returns).isEmpty()
                && routine.outValues().isEmpty()
                && description.complete();
        List<Field> fields = new ArrayList<>();
        List<String> labels = new ArrayList<>();
        if (typedRows || !description.complete()) {
            fields.add(new Field(
                    Field.claim(ROWS_FIELD, taken),
                    Type.array("list of the rows of the first result set", Type.composite("row", List.of()))));
            labels.add("rows");
            call.add(".nest($S)", ROWS_FIELD);
        }
        if (routine.returnsValue()) {
            fields.add(new Field(Field.claim(RESULT_FIELD, taken), requireNonNull(returns)));
            labels.add("result");
            call.add(".result($S)", RESULT_FIELD);
        }
        if (typedRows || named) {
            Set<String> columns = new HashSet<>();
            RecordGenerator.GeneratedRecord row = named
                    ? recordGenerator.recordForComposite(requireNonNull(returns))
                    : recordGenerator.addRecord(
                            name,
                            "A row of " + routine.signature(),
                            routine.columns().stream()
                                    .map(column -> column.renamed(Field.claim(column.name(), columns)))
                                    .toList(),
                            Field.names(routine.columns()));
            return typedRows
                    ? new MethodResult(
                            RecordGenerator.listType(row.name()),
                            CodeBlock.of(
                                    "$1T.list(row.get($2S), $1T::$3L)",
                                    recordGenerator.converterClassName(),
                                    fields.get(0).name(),
                                    RecordGenerator.readerName(row)))
                    : new MethodResult(
                            row.name(),
                            CodeBlock.of(
                                    "$T.$L(row.get($S))",
                                    recordGenerator.converterClassName(),
                                    RecordGenerator.readerName(row),
                                    fields.get(0).name()));
        }
        for (Parameter out : routine.outValues()) {
            fields.add(new Field(
                    out.direction().takes()
                            ? inputFieldName(out)
                            : Field.claim(out.field().name(), taken),
                    out.type()));
            labels.add(out.field().name());
        }
        if (fields.isEmpty()) {
            return null;
        }
        RecordGenerator.GeneratedRecord generatedRecord = recordGenerator.addRecord(name, about, fields, labels);
        return new MethodResult(
                generatedRecord.name(),
                CodeBlock.of(
                        "$T.$L(row)",
                        recordGenerator.converterClassName(),
                        RecordGenerator.readerName(generatedRecord)));
    }
}
