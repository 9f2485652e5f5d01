<!-- As nav2_to_pose.xml, through several poses. -->
<root BTCPP_format="4" main_tree_to_execute="SplineFollowerThroughPoses">
  <BehaviorTree ID="SplineFollowerThroughPoses">
    <RecoveryNode number_of_retries="6">
      <PipelineSequence>
        <RateController hz="1.0">
          <Sequence>
            <RemovePassedGoals input_goals="{goals}" output_goals="{goals}" radius="2.0"/>
            <ComputePathThroughPoses goals="{goals}" path="{path}" planner_id="GridBased"/>
          </Sequence>
        </RateController>
        <FollowPath path="{path}"/>
      </PipelineSequence>
      <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
    </RecoveryNode>
  </BehaviorTree>
</root>
