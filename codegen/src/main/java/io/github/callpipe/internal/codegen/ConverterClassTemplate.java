package io.github.callpipe.internal.codegen;

import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.MethodSpec;
import com.palantir.javapoet.ParameterizedTypeName;
import com.palantir.javapoet.TypeName;
import com.palantir.javapoet.TypeSpec;
import com.palantir.javapoet.TypeVariableName;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import javax.lang.model.element.Modifier;

/**
 * Defines the conversion methods that all generated code shares. They are generated too, so that they need not be part
 * of the library's API.
 */
final class ConverterClassTemplate {
    static final TypeName MAP = ParameterizedTypeName.get(Map.class, String.class, Object.class);

    private static final TypeVariableName T = TypeVariableName.get("T");

    private ConverterClassTemplate() {}

    static TypeSpec.Builder newClassBuilder(ClassName name) {
        return TypeSpec.classBuilder(name)
                .addModifiers(Modifier.FINAL)
                .addJavadoc("Converts between the records and rows.\n")
                .addMethod(MethodSpec.constructorBuilder()
                        .addModifiers(Modifier.PRIVATE)
                        .build())
                .addMethod(staticMethod("as", T)
                        .addTypeVariable(T)
                        .addParameter(Object.class, "value")
                        .addParameter(ParameterizedTypeName.get(ClassName.get(Class.class), T), "type")
                        .addCode(CodeBlock.of("""
                                if (value == null || type.isInstance(value)) {
                                    return type.cast(value);
                                }
                                if (value instanceof Long || value instanceof $1T) {
                                    $1T exact = new $1T(value.toString());
                                    if (type == Integer.class) {
                                        return type.cast(exact.intValueExact());
                                    } else if (type == $2T.class) {
                                        return type.cast(exact.toBigIntegerExact());
                                    } else if (type == $1T.class) {
                                        return type.cast(exact);
                                    }
                                }
                                throw new $3T("The database gave " + value + ", which is no " + type.getSimpleName());
                                """, BigDecimal.class, BigInteger.class, IllegalStateException.class))
                        .build())
                .addMethod(staticMethod("field", TypeName.get(Object.class))
                        .addParameter(Object.class, "row")
                        .addParameter(String.class, "name")
                        .addCode(CodeBlock.of("""
                                $1T<?, ?> fields = as(row, $1T.class);
                                if (!fields.containsKey(name)) {
                                    throw new $2T("The database gave no " + name + ". Generate the code again.");
                                }
                                return fields.get(name);
                                """, Map.class, IllegalStateException.class))
                        .build())
                .addMethod(staticMethod("map", MAP)
                        .addParameter(Object.class, "value")
                        .addCode(CodeBlock.of("""
                                if (value == null) {
                                    return null;
                                }
                                $1T<?, ?> given = as(value, $1T.class);
                                $2T copy = new $3T<>();
                                given.forEach((key, member) -> copy.put(key.toString(), member));
                                return copy;
                                """, Map.class, MAP, LinkedHashMap.class))
                        .build())
                .addMethod(staticMethod("list", RecordGenerator.listType(T))
                        .addTypeVariable(T)
                        .addParameter(Object.class, "value")
                        .addParameter(functionType(TypeName.get(Object.class), T), "read")
                        .addStatement("$1T<?> items = as(value, $1T.class)", List.class)
                        .addStatement("return items == null ? null : items.stream().map(read).toList()")
                        .build())
                .addMethod(staticMethod("each", RecordGenerator.listType(TypeName.get(Object.class)))
                        .addTypeVariable(T)
                        .addParameter(RecordGenerator.listType(T), "items")
                        .addParameter(functionType(T, TypeName.get(Object.class)), "write")
                        .addStatement("return items == null ? null : items.stream().map(write).toList()")
                        .build());
    }

    private static MethodSpec.Builder staticMethod(String name, TypeName returns) {
        return MethodSpec.methodBuilder(name).addModifiers(Modifier.STATIC).returns(returns);
    }

    private static TypeName functionType(TypeName from, TypeName to) {
        return ParameterizedTypeName.get(ClassName.get(Function.class), from, to);
    }
}
