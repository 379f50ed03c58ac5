package console

// areas adds every route. Each area has a line here, and a file of its own; jobs.go is a small example.
func (s *Server) areas() {
	s.authRoutes()
	s.planRoutes()
	s.transferRoutes()
	s.gatewayRoutes()
	s.serverRoutes()

	s.trafficRoutes()

	s.catalogRoutes()
	s.secretRoutes()
	s.jobRoutes()

	s.tryRoutes()
}
