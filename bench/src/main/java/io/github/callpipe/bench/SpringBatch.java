package io.github.callpipe.bench;

import io.github.callpipe.testkit.Database;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.configuration.support.MapJobRegistry;
import org.springframework.batch.core.job.Job;
import org.springframework.batch.core.job.JobExecution;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.parameters.JobParameters;
import org.springframework.batch.core.launch.support.TaskExecutorJobOperator;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.repository.support.JdbcJobRepositoryFactoryBean;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.infrastructure.item.ItemReader;
import org.springframework.batch.infrastructure.item.ItemWriter;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.transaction.PlatformTransactionManager;

/**
 * A Spring Batch job of one step, which commits its progress with each chunk, in the database of the calls. It sends a
 * chunk as a JDBC batch where it can, as JdbcBatchItemWriter does. It runs for a fixed time.
 */
record SpringBatch(int chunkSize, Duration time) implements Contender {
    /** The field keeps the logger, and with it the level, from being collected. */
    private static final Logger LOG = Logger.getLogger("org.springframework");

    static {
        LOG.setLevel(Level.WARNING);
    }

    @Override
    public String name() {
        return "Spring Batch, chunk of " + chunkSize;
    }

    @Override
    public Lap run(Workload workload, Database database) throws Exception {
        try (Connection connection = database.connect();
                JdbcCalls calls = new JdbcCalls(workload, connection)) {
            DataSource source = new SingleConnectionDataSource(connection, true);
            PlatformTransactionManager transactions = new DataSourceTransactionManager(source);
            JobRepository repository = emptyRepository(workload, source, transactions);
            AtomicLong start = new AtomicLong();
            AtomicInteger read = new AtomicInteger();
            AtomicLong total = new AtomicLong();
            // The clock starts at the first row, since a real job is long enough for its own start not to count.
            ItemReader<Integer> reader = () -> {
                if (read.get() == 0) {
                    start.set(System.nanoTime());
                }
                boolean isOver = read.get() % chunkSize == 0 && System.nanoTime() - start.get() > time.toNanos();
                return isOver ? null : read.incrementAndGet();
            };
            ItemWriter<Integer> writer = chunk -> {
                if (JdbcCalls.canBatch(workload)) {
                    calls.callInOneBatch(chunk);
                } else {
                    for (int n : chunk) {
                        total.addAndGet(calls.call(n));
                    }
                }
            };
            Job job = new JobBuilder("load", repository)
                    .start(new StepBuilder("calls", repository)
                            .<Integer, Integer>chunk(chunkSize)
                            .transactionManager(transactions)
                            .reader(reader)
                            .writer(writer)
                            .build())
                    .build();
            runToEnd(job, repository);
            return new Lap(read.get(), System.nanoTime() - start.get(), total.get());
        }
    }

    private static JobRepository emptyRepository(
            Workload workload, DataSource source, PlatformTransactionManager transactions) throws Exception {
        String script =
                "org/springframework/batch/core/schema-%s" + workload.engine().pick("postgresql", "mariadb") + ".sql";
        new ResourceDatabasePopulator(
                        new ClassPathResource(script.formatted("drop-")), new ClassPathResource(script.formatted("")))
                .execute(source);
        JdbcJobRepositoryFactoryBean factory = new JdbcJobRepositoryFactoryBean();
        factory.setDataSource(source);
        factory.setTransactionManager(transactions);
        factory.afterPropertiesSet();
        return factory.getObject();
    }

    private static void runToEnd(Job job, JobRepository repository) throws Exception {
        TaskExecutorJobOperator operator = new TaskExecutorJobOperator();
        operator.setJobRepository(repository);
        operator.setJobRegistry(new MapJobRegistry());
        operator.afterPropertiesSet();
        JobExecution execution = operator.start(job, new JobParameters());
        if (execution.getStatus() != BatchStatus.COMPLETED) {
            throw new IllegalStateException("The Spring Batch job failed: " + execution.getAllFailureExceptions());
        }
    }
}
