! A module's procedure, called from an external one.
module grid
contains
  subroutine smooth(value)
    double precision :: value
    integer :: round
    do round = 1, 30000000
      value = value * 0.999d0 + 1
    end do
  end subroutine
end module

subroutine advance(value)
  use grid
  double precision :: value
  call smooth(value)
  value = value + 1
end subroutine

program names
  double precision :: value = 0
  call advance(value)
  print *, value
end program
