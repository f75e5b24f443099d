package io.github.callpipe.internal.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.github.callpipe.internal.dialect.Transactions;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The rules of docs/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(location -> !location.contains("test-classes") && !location.contains("testkit"))
            .importPackages("io.github.callpipe");

    @Test
    void packagesHaveNoCycles() {
        slices().matching("io.github.callpipe.internal.(**)")
                .should()
                .beFreeOfCycles()
                .check(CLASSES);
    }

    @Test
    void noVendorIsKnownOutsideItsPackage() {
        for (String vendor :
                List.of("postgresql", "mariadb", "hsqldb", "firebird", "oracle", "sqlserver", "db2", "exasol")) {
            String own = "..dialect." + vendor + "..";
            noClasses()
                    .that()
                    .resideOutsideOfPackage(own)
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(own, "org." + vendor + "..")
                    .check(CLASSES);
        }
    }

    @Test
    void onlyTheRunLoopEndsTransactions() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..internal.run..")
                .and()
                .areNotAssignableTo(Transactions.class)
                .should()
                .accessTargetWhere(DescribedPredicate.describe(
                        "ends a transaction",
                        access -> access.getTargetOwner().isEquivalentTo(Connection.class)
                                && access.getTarget()
                                        .getFullName()
                                        .matches(".*\\.(commit\\(\\)|rollback\\(\\)|setAutoCommit.*)")))
                .check(CLASSES);
    }

    @Test
    void frontEndsRunNoSql() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "io.github.callpipe",
                        "..formats..",
                        "..config..",
                        "..codegen..",
                        "..pipeline..",
                        "..server..",
                        "..cli..",
                        "..plan..")
                .and()
                .doNotHaveSimpleName("Demo")
                .should()
                .dependOnClassesThat()
                .areAssignableTo(Statement.class)
                .check(CLASSES);
    }

    @Test
    void thePublicApiIsWhatWasPromised() {
        assertThat(CLASSES.stream()
                        .filter(type -> !type.getPackageName().contains(".internal")
                                && type.getModifiers().contains(JavaModifier.PUBLIC))
                        .map(JavaClass::getSimpleName))
                .containsExactlyInAnyOrder("Callpipe", "Call", "Row", "Summary", "CallpipeException");
    }
}
