package io.github.callpipe.internal.codegen;

import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.MethodSpec;
import com.palantir.javapoet.ParameterizedTypeName;
import com.palantir.javapoet.TypeName;
import com.palantir.javapoet.TypeSpec;
import io.github.callpipe.SqlSyntax;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.message.JobErrors;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.Modifier;

/**
 * Generates the Java records. It chooses the Java type for each SQL type, and generates the code that converts the
 * values.
 */
final class RecordGenerator {
    /** The JVM does not allow a constructor to have more parameters than this. */
    private static final int MAX_COMPONENTS = 254;

    /** Generated code uses these names without a package, so a generated type must not shadow them. */
    private static final List<String> RESERVED_TYPE_NAMES = List.of(
            "object", "string", "integer", "long", "float", "double", "boolean", "number", "class", "record", "var");

    /**
     * A generated record class.
     *
     * @param fields the record's fields, each named by the key that its value has in a row
     */
    record GeneratedRecord(ClassName name, List<Field> fields, List<String> components) {}

    private final NamingStyle namingStyle;
    private final Set<String> usedTypeNames = new HashSet<>(RESERVED_TYPE_NAMES);
    private final Map<String, GeneratedRecord> recordsBySqlType = new HashMap<>();
    private final List<TypeSpec> specs = new ArrayList<>();
    private final ClassName converterClassName;
    private final TypeSpec.Builder converters;

    RecordGenerator(NamingStyle namingStyle) {
        this.namingStyle = namingStyle;
        this.converterClassName = reserveClassName(namingStyle.prefix() + "Values");
        this.converters = ConverterClassTemplate.newClassBuilder(converterClassName);
    }

    ClassName reserveClassName(String name) {
        return ClassName.get(namingStyle.packageName(), NamingStyle.reserveUniqueName(name, usedTypeNames));
    }

    ClassName converterClassName() {
        return converterClassName;
    }

    List<TypeSpec> specs() {
        return Stream.concat(specs.stream(), Stream.of(converters.build())).toList();
    }

    /**
     * Returns the parts of a composite type's name in the database. Returns an empty list for other types, such as a
     * routine's anonymous list of columns.
     */
    static List<String> qualifiedNameParts(Type type) {
        return type.kind() == Kind.COMPOSITE
                        && type.sql().matches("(?s)[\"\\[].*")
                        && !type.attributes().isEmpty()
                ? SqlSyntax.nameParts(type.sql())
                : List.of();
    }

    /** Returns the record for a user-defined type, and generates the record on first use. */
    GeneratedRecord recordForComposite(Type composite) {
        GeneratedRecord generatedRecord = recordsBySqlType.get(composite.sql());
        if (generatedRecord == null) {
            generatedRecord = addRecord(
                    namingStyle.typeName(qualifiedNameParts(composite), ""),
                    "The type " + String.join(".", qualifiedNameParts(composite)),
                    composite.attributes(),
                    Field.names(composite.attributes()));
            recordsBySqlType.put(composite.sql(), generatedRecord);
        }
        return generatedRecord;
    }

    /**
     * Generates a record and the methods that convert it.
     *
     * @param labels the SQL names that the components are named after
     */
    GeneratedRecord addRecord(String name, String about, List<Field> fields, List<String> labels) {
        if (fields.size() > MAX_COMPONENTS) {
            throw JobErrors.refused(
                    about + " has " + fields.size() + " values, and a Java record can hold " + MAX_COMPONENTS + ".");
        }
        Set<String> used = new HashSet<>();
        GeneratedRecord generatedRecord = new GeneratedRecord(
                reserveClassName(name),
                fields,
                labels.stream()
                        .map(label -> NamingStyle.reserveUniqueName(namingStyle.memberName(List.of(label)), used))
                        .toList());
        TypeSpec.Builder record = TypeSpec.recordBuilder(generatedRecord.name())
                .addModifiers(Modifier.PUBLIC)
                .addJavadoc("$L.\n", NamingStyle.escapeJavadoc(about));
        MethodSpec.Builder constructor = MethodSpec.constructorBuilder();
        for (int i = 0; i < fields.size(); i++) {
            Type type = fields.get(i).type();
            constructor.addParameter(
                    javaType(type), generatedRecord.components().get(i));
            record.addJavadoc(
                    "$L@param $L $L\n",
                    i == 0 ? "\n" : "",
                    generatedRecord.components().get(i),
                    NamingStyle.escapeJavadoc(labels.get(i) + " " + type.name()));
        }
        specs.add(record.recordConstructor(constructor.build()).build());
        converters.addMethod(readerMethod(generatedRecord)).addMethod(writerMethod(generatedRecord));
        return generatedRecord;
    }

    private TypeName javaType(Type type) {
        if (type.kind() == Kind.ARRAY) {
            return listType(javaType(type.element()));
        } else if (type.kind() == Kind.COMPOSITE) {
            return qualifiedNameParts(type).isEmpty()
                    ? ConverterClassTemplate.MAP
                    : recordForComposite(type).name();
        }
        return TypeName.get(
                switch (type.kind()) {
                    case BOOLEAN -> Boolean.class;
                    case INTEGER ->
                        integerClassFor(type.size() == Type.OPEN ? Long.SIZE : type.size() + (type.unsigned() ? 1 : 0));
                    case DECIMAL -> BigDecimal.class;
                    case REAL -> Float.class;
                    case DOUBLE -> Double.class;
                    case BINARY -> byte[].class;
                    case DATE -> LocalDate.class;
                    case TIME -> LocalTime.class;
                    case TIME_WITH_ZONE -> OffsetTime.class;
                    case TIMESTAMP -> LocalDateTime.class;
                    case TIMESTAMP_WITH_ZONE -> OffsetDateTime.class;
                    case ANY, DATE_OR_TIMESTAMP -> Object.class;
                    default -> String.class;
                });
    }

    private static Class<?> integerClassFor(int bits) {
        return bits <= Integer.SIZE ? Integer.class : bits <= Long.SIZE ? Long.class : BigInteger.class;
    }

    static TypeName listType(TypeName element) {
        return ParameterizedTypeName.get(ClassName.get(List.class), element);
    }

    /** Returns the expression that converts a value in a row to its Java type. */
    private CodeBlock readExpression(Type type, CodeBlock value, int depth) {
        if (type.kind() == Kind.ARRAY) {
            return CodeBlock.of(
                    "list($L, item$L -> $L)",
                    value,
                    depth,
                    readExpression(type.element(), CodeBlock.of("item$L", depth), depth + 1));
        } else if (type.kind() == Kind.COMPOSITE) {
            return CodeBlock.of(
                    "$L($L)", qualifiedNameParts(type).isEmpty() ? "map" : readerName(recordForComposite(type)), value);
        }
        return CodeBlock.of("as($L, $T.class)", value, javaType(type));
    }

    private CodeBlock writeExpression(Type type, CodeBlock value, int depth) {
        if (type.kind() == Kind.ARRAY && !type.attributes().isEmpty()) {
            return CodeBlock.of(
                    "each($L, item$L -> $L)",
                    value,
                    depth,
                    writeExpression(type.element(), CodeBlock.of("item$L", depth), depth + 1));
        }
        return qualifiedNameParts(type).isEmpty() ? value : CodeBlock.of("write($L)", value);
    }

    static String readerName(GeneratedRecord generatedRecord) {
        return "read" + generatedRecord.name().simpleName();
    }

    private MethodSpec readerMethod(GeneratedRecord generatedRecord) {
        CodeBlock arguments = generatedRecord.fields().stream()
                .map(field -> readExpression(field.type(), CodeBlock.of("field(row, $S)", field.name()), 1))
                .collect(CodeBlock.joining(",\n"));
        return MethodSpec.methodBuilder(readerName(generatedRecord))
                .addModifiers(Modifier.STATIC)
                .returns(generatedRecord.name())
                .addParameter(Object.class, "row")
                .addStatement(
                        "return row == null ? null : new $T($L$L)",
                        generatedRecord.name(),
                        generatedRecord.fields().isEmpty() ? "" : "\n",
                        arguments)
                .build();
    }

    private MethodSpec writerMethod(GeneratedRecord generatedRecord) {
        MethodSpec.Builder method = MethodSpec.methodBuilder("write")
                .addModifiers(Modifier.STATIC)
                .returns(ConverterClassTemplate.MAP)
                .addParameter(generatedRecord.name(), "value")
                .beginControlFlow("if (value == null)")
                .addStatement("return null")
                .endControlFlow()
                .addStatement("$T row = new $T<>()", ConverterClassTemplate.MAP, LinkedHashMap.class);
        for (int i = 0; i < generatedRecord.fields().size(); i++) {
            Field field = generatedRecord.fields().get(i);
            method.addStatement(
                    "row.put($S, $L)",
                    field.name(),
                    writeExpression(
                            field.type(),
                            CodeBlock.of(
                                    "value.$L()", generatedRecord.components().get(i)),
                            1));
        }
        return method.addStatement("return row").build();
    }
}
