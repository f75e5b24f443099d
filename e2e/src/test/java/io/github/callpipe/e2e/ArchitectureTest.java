package io.github.callpipe.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.github.callpipe.Call;
import io.github.callpipe.Callpipe;
import io.github.callpipe.Job;
import io.github.callpipe.PreparedJob;
import io.github.callpipe.Run;
import io.github.callpipe.Session;
import io.github.callpipe.Step;
import io.github.callpipe.internal.connection.TransactionController;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.jobfile.settings.JobKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules of docs/architecture.md. */
class ArchitectureTest {
    private static final String ROOT = "io.github.callpipe";
    private static final String INTERNAL = ROOT + ".internal.";

    /** The core's packages. Each may use only those after it. */
    private static final List<String> LAYERS = List.of(
            "execution",
            "journal",
            "engine",
            "plan",
            "connection",
            "dialect",
            "job",
            "sql",
            "spool",
            "value",
            "input",
            "message");

    /** The other modules may use the layers from this one on. */
    private static final int FIRST_SHARED_LAYER = LAYERS.indexOf("sql");

    private static final String[] CORE =
            LAYERS.stream().map(layer -> INTERNAL + layer + "..").toArray(String[]::new);
    private static final List<String> MODULE_PACKAGES =
            List.of("files", "formats", "jobfile", "hop", "selftest", "codegen", "server", "workbench", "cli");
    private static final String[] OTHER_MODULES =
            MODULE_PACKAGES.stream().map(name -> INTERNAL + name + "..").toArray(String[]::new);

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(location -> !location.contains("test-classes") && !location.contains("testkit"))
            .importPackages(ROOT);

    @Test
    void packagesHaveNoCycles() {
        slices().matching(INTERNAL + "(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void theCoresLayersLookOnlyDownwards() {
        for (int i = 1; i < CORE.length; i++) {
            noClasses()
                    .that()
                    .resideInAPackage(CORE[i])
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(Arrays.copyOf(CORE, i))
                    .check(CLASSES);
        }
        noClasses()
                .that()
                .resideInAnyPackage(CORE)
                .should()
                .dependOnClassesThat(DescribedPredicate.describe(
                        "start runs",
                        type -> Stream.of(
                                        Callpipe.class,
                                        Call.class,
                                        PreparedJob.class,
                                        Run.class,
                                        Session.class,
                                        Job.class,
                                        Step.class)
                                .anyMatch(type::isEquivalentTo)))
                .check(CLASSES);
    }

    @Test
    void everyInternalPackageIsKnownHereAndSmall() {
        Map<String, Long> files = CLASSES.stream()
                .filter(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
                .collect(Collectors.groupingBy(JavaClass::getPackageName, Collectors.counting()));
        assertThat(files.keySet())
                .filteredOn(name -> name.startsWith(INTERNAL))
                .extracting(name -> name.substring(INTERNAL.length()).replaceFirst("\\..*", ""))
                .isSubsetOf(
                        Stream.concat(LAYERS.stream(), MODULE_PACKAGES.stream()).toList());
        assertThat(files).allSatisfy((name, count) -> assertThat(count).as(name).isLessThanOrEqualTo(28));
    }

    @Test
    void frontEndsUseOnlyThePublicApiAndTheLowestLayers() {
        noClasses()
                .that()
                .resideInAnyPackage(OTHER_MODULES)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(Arrays.copyOf(CORE, FIRST_SHARED_LAYER))
                .check(CLASSES);
    }

    /** Spark's classes are not on this class path. */
    @Test
    void soDoesSpark() throws IOException {
        assertThat(sources("spark"))
                .isNotEmpty()
                .allSatisfy(source -> assertThat(source)
                        .doesNotContainPattern("callpipe\\.internal\\.("
                                + String.join("|", LAYERS.subList(0, FIRST_SHARED_LAYER)) + ")\\."));
    }

    @Test
    void theCoreNamesNoFlag() throws IOException {
        String flags = Stream.of(JobKey.values()).map(JobKey::flag).collect(joining("|", "(", ")\\b|`callpipe "));
        assertThat(sources("core").stream().flatMap(String::lines))
                .isNotEmpty()
                .noneMatch(Pattern.compile(flags).asPredicate());
    }

    private static List<String> sources(String module) throws IOException {
        List<String> sources = new ArrayList<>();
        try (Stream<Path> files = Files.walk(Shell.PROJECT.resolve(module + "/src/main/java"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                sources.add(Files.readString(file));
            }
        }
        return sources;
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

    /**
     * A dialect says how. Firebird's scripts pass on the user's own COMMIT, which its driver takes only as a call. A loop that commits
     * in the server and breaks off is brought to its end by its own dialect.
     */
    @Test
    void oneClassEndsTransactions() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(TransactionController.class)
                .and()
                .areNotAssignableTo(TransactionSupport.class)
                .and()
                .haveNameNotMatching(
                        ".*[.](FirebirdScripts|PgInterruptedBatch|SqlServerInterruptedBatch|MariaCommittingLoop)")
                .should()
                .accessTargetWhere(DescribedPredicate.describe(
                        "ends a transaction",
                        access -> (access.getTargetOwner().isEquivalentTo(Connection.class)
                                        || access.getTargetOwner().isAssignableTo(TransactionSupport.class))
                                && access.getTarget()
                                        .getFullName()
                                        .matches(".*\\.(commit\\(.*|rollback\\(\\)|rollBack\\(.*|setAutoCommit.*)")))
                .check(CLASSES);
    }

    @Test
    void decisionsTouchNoDatabaseAndNoClock() {
        noClasses()
                .that()
                .resideInAPackage(INTERNAL + "engine.policy")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(TrackedConnection.class, Connection.class, System.class)
                .check(CLASSES);
    }

    /** Only the waits between threads take real time. */
    @Test
    void theEngineAndTheJournalTakeTheirTimeFromTheClock() {
        noClasses()
                .that()
                .resideInAnyPackage(INTERNAL + "execution..", INTERNAL + "journal..", INTERNAL + "engine..")
                .and()
                .haveSimpleNameNotEndingWith("RowChannel")
                .and()
                .haveSimpleNameNotEndingWith("TableSetup")
                .should()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(CLASSES);
    }

    @Test
    void frontEndsRunNoSql() {
        noClasses()
                .that()
                .resideInAnyPackage(OTHER_MODULES)
                .or()
                .resideInAnyPackage(ROOT, INTERNAL + "plan.match")
                .should()
                .dependOnClassesThat()
                .areAssignableTo(Statement.class)
                .check(CLASSES);
    }

    @Test
    void thePublicApiIsWhatWasMeant() {
        assertThat(CLASSES.stream()
                        .filter(type -> isApi(type) && type.isTopLevelClass())
                        .map(JavaClass::getSimpleName))
                .containsExactlyInAnyOrder(
                        "Callpipe",
                        "Call",
                        "Database",
                        "Session",
                        "Job",
                        "Step",
                        "PreparedJob",
                        "Run",
                        "Check",
                        "Checkpoints",
                        "SqlSyntax",
                        "Row",
                        "Summary",
                        "Account",
                        "Effects",
                        "CallpipeException",
                        "Message",
                        "Remedy",
                        "Wording",
                        "Source",
                        "InputRow",
                        "Sink",
                        "Listener",
                        "Json",
                        "Catalog",
                        "Routine",
                        "Parameter",
                        "Description",
                        "Field",
                        "Type");
    }

    @Test
    void noPublicSignatureShowsAnInternalType() {
        assertThat(CLASSES.stream()
                        .filter(ArchitectureTest::isApi)
                        .flatMap(type -> type.getMembers().stream())
                        .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(member -> member.getAllInvolvedRawTypes().stream())
                        .map(JavaClass::getName))
                .isNotEmpty()
                .noneMatch(name -> name.contains(".internal."));
    }

    private static boolean isApi(JavaClass type) {
        return !type.getPackageName().contains(".internal")
                && type.getModifiers().contains(JavaModifier.PUBLIC);
    }
}
