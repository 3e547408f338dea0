import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.InetSocketAddress;
import java.util.EnumSet;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.FilterHolder;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** Iceberg's own REST servlet. Its own launcher would listen on every address, and asks for no token. */
public class RestServer {
  public static void main(String[] arguments) throws Exception {
    String host = arguments[0], port = arguments[1], folder = arguments[2], token = arguments[3];
    JdbcCatalog catalog = new JdbcCatalog();
    catalog.setConf(new Configuration());
    catalog.initialize("rest", Map.of(
        "uri", "jdbc:sqlite:" + folder + "/catalog.db", "warehouse", "file:" + folder + "/tables",
        "clients", "1", "jdbc.schema-version", "V1"));
    Filter login = (request, response, next) -> {
      if (("Bearer " + token).equals(((HttpServletRequest) request).getHeader("Authorization"))) {
        next.doFilter(request, response);
      } else {
        ((HttpServletResponse) response).setStatus(401);
      }
    };
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
    context.addFilter(new FilterHolder(login), "/*", EnumSet.of(DispatcherType.REQUEST));
    Server server = new Server(new InetSocketAddress(host, Integer.parseInt(port)));
    server.setHandler(context);
    server.start();
    server.join();
  }
}
